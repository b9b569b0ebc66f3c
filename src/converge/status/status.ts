import { messageOf, UnreachableError } from "../../errors.js";
import { backupChecks } from "../backups/index.js";
import type { Target } from "../declaration.js";
import { probesForGateway, readGateway, type Health } from "../gateway/health.js";
import { Host, type Controller } from "../host.js";
import { inspect } from "../inspect.js";
import { powerChecks } from "../power/index.js";
import { profileChecks } from "../profiles/index.js";
import { describeRelease, readReleases } from "../release/installed.js";
import { tccChecks } from "../tcc/index.js";
import type { Finding, StatusCheck } from "./check.js";

const checks: StatusCheck[] = [...profileChecks, ...backupChecks, ...powerChecks, ...tccChecks];

export interface GatewayStatus extends Pick<Health, "state" | "reason"> {
  service: string;
  pid?: number;
}

export interface Status {
  host: string;
  /** `serving` only if every gateway is; otherwise the state of the first that is not. `parked` has none declared. */
  status: Health["state"] | "parked" | "unreachable" | "unchecked";
  release?: string;
  gateways: GatewayStatus[];
  findings: Finding[];
  problem?: string;
}

/** Whether a host's gateways are really serving. It takes no lock and writes nothing. */
export async function statusOf(target: Target, controller: Controller): Promise<Status> {
  const { name, machine, services = {} } = target;
  const declared = Object.entries(services).flatMap(([service, { manager, path, gateway }]) =>
    gateway ? [{ ref: { name: service, manager, path }, role: gateway }] : [],
  );
  let host: Host | undefined;
  try {
    const { redactor, layout } = (host = await Host.connect(target, controller));
    // A whole inspection, because it teaches the redactor the host's secrets, which Hermes's errors may quote.
    const probes = [
      ...declared.flatMap(({ ref, role }) => probesForGateway(ref, role, machine)),
      ...checks.flatMap((check) => check.probes(target)),
    ];
    const { observed } = await inspect(host, { probes });
    const gateways = declared.map(({ ref, role }): GatewayStatus => {
      const [{ state, reason }, { pid }] = readGateway(ref, role, observed, machine);
      return { service: ref.name, state, reason: reason && redactor.text(reason), pid };
    });
    const { current } = readReleases(layout, observed);
    const status =
      gateways.find(({ state }) => state !== "serving")?.state ?? (gateways.length > 0 ? "serving" : "parked");
    const findings = checks.flatMap((check) => check.findings(target, observed, redactor));
    return { host: name, status, release: current && describeRelease(current), gateways, findings };
  } catch (error) {
    const status = error instanceof UnreachableError ? "unreachable" : "unchecked";
    return { host: name, status, gateways: [], findings: [], problem: messageOf(host?.redacted(error) ?? error) };
  }
}
