// The health of a managed seat. An adopted one is a gateway like any other; this one's home has a name of Cotal's.
import { parseJson } from "../../../src/json.js";
import * as z from "zod";
import { withOutput } from "../../../src/converge/confirm-started.js";
import { observe, poll } from "../../../src/converge/index.js";
import type { Finding, Observed, Probe, StatusCheck, Step, Target } from "../../../src/converge/index.js";
import { judge, type Health } from "../../../src/converge/gateway/health.js";
import { managerOf } from "../../../src/converge/managers/index.js";
import type { ServiceRef } from "../../../src/converge/managers/manager.js";
import { sh } from "../../../src/shell.js";
import { seatTemporary } from "./places.js";

const channel = z.object({ state: z.string(), error_message: z.string().nullish(), updated_at: z.string() });
const reportSchema = z.object({
  pid: z.number(),
  gateway_state: z.string(),
  updated_at: z.string(),
  platforms: z.record(z.string(), channel.partial()),
});

/** Prints the lineage of the live gateway on one line, and then its report. A killed launcher leaves its home behind. */
const findGateway = (temporary: string): string =>
  [
    sh`for folder in ${temporary}/cotal-hermes-* ${temporary}/cotal-hermes-*/profiles/*; do`,
    `[ -f "$folder/gateway.pid" ] || continue`,
    `trace_gateway "$folder"`,
    `if [ -n "$lineage" ]; then echo "$lineage"; read_small "$folder/gateway_state.json"; break; fi`,
    "done",
  ].join("\n");

function refOf(name: string, { services = {} }: Target): ServiceRef {
  const { manager, path } = services[name]!;
  return { name, manager, path };
}

function probesFor(seat: string, service: string, target: Target): Probe[] {
  const { machine } = target;
  const script = findGateway(seatTemporary(machine, seat));
  return [...managerOf(machine).probes([refOf(service, target)], machine), { script }];
}

function healthOf(seat: string, service: string, target: Target, observed: Observed): Health & { since?: number } {
  const { machine } = target;
  const status = managerOf(machine)
    .read([refOf(service, target)], observed, machine)
    .get(service)!;
  const [pids = "", ...report] = observed.output(findGateway(seatTemporary(machine, seat))).split("\n");
  const lineage = pids.split(" ").filter(Boolean).map(Number);
  return { ...judge(["cotal"], status, parseJson(reportSchema, report.join("\n")), lineage), since: status.startedAt };
}

const inWords = ({ state, reason }: Health): string => (reason ? `${state} (${reason})` : state);

export function confirmSeated(seat: string, service: string, withinSeconds: number): Step {
  return {
    doing: `checking seat ${seat}`,
    async run(host) {
      const { target } = host;
      let health: ReturnType<typeof healthOf> | undefined;
      let since: number | undefined;
      for await (const _ of poll(withinSeconds)) {
        health = healthOf(seat, service, target, await observe(host, probesFor(seat, service, target)));
        if (health.state === "serving") return;
        since ??= health.since;
        if (health.hopeless) break;
      }
      throw await withOutput(host, refOf(service, target), `seat ${seat} is ${inWords(health!)}.`, since ?? 0);
    },
  };
}

function managedSeatsOf({ cotal }: Target): [seat: string, service: string][] {
  return Object.entries(cotal?.seats ?? {}).flatMap(([seat, { adopts, service }]) =>
    service && !adopts ? [[seat, service]] : [],
  );
}

export const seatsCheck: StatusCheck = {
  probes: (target) => managedSeatsOf(target).flatMap(([seat, service]) => probesFor(seat, service, target)),

  findings: (target, observed, redactor) =>
    managedSeatsOf(target).map(([seat, service]): Finding => {
      const health = healthOf(seat, service, target, observed);
      const level = health.state === "serving" ? "ok" : "failing";
      return { topic: "cotal", level, text: redactor.text(`seat ${seat} is ${inWords(health)}`) };
    }),
};
