import { describeRelease, readReleases } from "../../../components/hermes/host/installed.js";
import { kinds } from "../../../components/kinds.js";
import { watchdogCheck } from "../../../components/watchdog/host/status.js";
import type { Target } from "../../converge/declaration.js";
import { gatewaysOf } from "../../converge/gateway/declared.js";
import { probesForGateways, readGateways, type Health } from "../../converge/gateway/health.js";
import { Host, type Controller } from "../../converge/host.js";
import type { Inspection } from "../../converge/inspect.js";
import type { ServiceStatus } from "../../converge/managers/manager.js";
import type { Finding, StatusCheck } from "../../converge/status-check.js";
import { resultOf, type HostResult } from "../../events.js";
import { awayText, heldText, statusOfError } from "../host-status.js";
import { inspect } from "../inspect.js";
import { diskCheck, keptCheck } from "./disk.js";

const checks: StatusCheck[] = [diskCheck, keptCheck, watchdogCheck, ...kinds.flatMap(({ status = [] }) => status)];

/** Hermes exits with this when trying again cannot help, and its supervisor then leaves it off. */
const exitForBadConfig = 78;

const usualReasons: Partial<Record<Health["state"], string>> = {
  unloaded: "the service manager does not have it, so nothing keeps it running; apply to put it back",
  stopped: "it was stopped, and stays so; apply to start it",
  "crash-looping": "it keeps exiting, and being started again",
};

export interface GatewayStatus {
  service: string;
  state: Health["state"] | "self-parked";
  reason?: string;
  pid?: number;
}

export interface Status {
  host: string;
  /** `serving` only if every gateway is; otherwise the state of the first that is not. `parked` has none declared. */
  status: GatewayStatus["state"] | "parked" | "held" | "away" | "unreachable" | "unchecked";
  release?: string;
  gateways: GatewayStatus[];
  findings: Finding[];
  problem?: string;
}

/** Whether a host's gateways are really serving. It takes no lock and writes nothing. */
export async function statusOf(target: Target, controller: Controller): Promise<Status> {
  const { name, machine } = target;
  const declared = gatewaysOf(target);
  let host: Host | undefined;
  try {
    const { redactor, layout } = (host = await Host.connect(target, controller));
    // A whole inspection, because it teaches the redactor the host's secrets, which Hermes's errors may quote.
    const probes = [...probesForGateways(declared, machine), ...checks.flatMap((check) => check.probes(target))];
    const inspection = await inspect(host, { probes, vendors: true });
    const { observed } = inspection;
    const gateways = readGateways(declared, observed, machine).map(
      ({ ref, health, status: service }): GatewayStatus => {
        const { state, reason } = explained(health, service);
        return { service: ref.name, state, reason: reason && redactor.text(reason), pid: service.pid };
      },
    );
    const { current } = readReleases(layout, observed);
    const status =
      gateways.find(({ state }) => state !== "serving")?.state ?? (gateways.length > 0 ? "serving" : "parked");
    const warnings = caveats(inspection, status === "parked").map((text) => redactor.text(text));
    const findings = [
      ...warnings.map((text): Finding => ({ topic: "gateway", level: "warning", text })),
      ...checks.flatMap((check) => check.findings(target, observed, redactor, inspection)),
    ];
    const seen = { host: name, release: current && describeRelease(current), gateways, findings };
    return inspection.held ? { ...seen, status: "held", problem: heldText(inspection.held) } : { ...seen, status };
  } catch (error) {
    const { status, problem = awayText() } = statusOfError(target, host?.redacted(error) ?? error, "unchecked");
    return { host: name, status, gateways: [], findings: [], problem };
  }
}

function explained({ state, reason }: Health, { lastExit }: ServiceStatus): Pick<GatewayStatus, "state" | "reason"> {
  if (state !== "failed" || lastExit !== exitForBadConfig) return { state, reason: reason ?? usualReasons[state] };
  return { state: "self-parked", reason: `it parked itself, and stays off until the next apply: ${reason}` };
}

/** Warnings that the gateways' own state does not show. */
function caveats({ plan, changing, ownerError }: Inspection, parked: boolean): string[] {
  const itemsOf = (kind: string): string[] => plan.changes.filter((one) => one.kind === kind).map(({ item }) => item);
  return [
    ...(ownerError ? [ownerError.problem] : []),
    ...(changing ? ["a change is in progress there, or being undone"] : []),
    ...itemsOf("rival").map((name) => `a gateway that is not ours is set to serve the same data: ${name}`),
    ...(parked
      ? itemsOf("service").map((name) => `the inventory parks this host, but ${name} stays until an apply`)
      : []),
  ];
}

/** A canary with nothing to change is never applied, so nothing else would notice that it has stopped serving. */
export async function canaryFault(target: Target, controller: Controller): Promise<HostResult | undefined> {
  const { host, status, gateways, problem } = await statusOf(target, controller);
  if (status === "serving" || status === "parked") return undefined;
  const reason = gateways.find(({ state }) => state !== "serving")?.reason;
  if (status === "held") return resultOf(host, status, { problem: `${problem}\nA held canary has not passed.` });
  return resultOf(host, status === "unreachable" ? status : "failed", {
    problem:
      problem ?? `this canary matches the inventory, but its gateway is ${status}${reason ? ` (${reason})` : ""}.`,
  });
}
