import type { AgentStatus } from "../../../components/agents/agent-status.js";
import { agentProbes, judgeAgents } from "../../../components/agents/host/health.js";
import type { PastRun } from "../../../components/agents/host/past-changes.js";
import type { Turn } from "../../../components/agents/host/turn.js";
import { describeRelease, readReleases } from "../../../components/hermes/host/installed.js";
import { kinds } from "../../../components/kinds.js";
import { watchdogCheck } from "../../../components/watchdog/host/status.js";
import type { Target } from "../../converge/declaration.js";
import { gatewaysOf } from "../../converge/gateway/declared.js";
import { livenessProbes, readLiveness } from "../../converge/gateway/liveness.js";
import { readHolds, retiredReason } from "../../converge/hold.js";
import { Host, type Controller } from "../../converge/host.js";
import type { Inspection } from "../../converge/inspect.js";
import type { Layout } from "../../converge/layout.js";
import type { Observed, Probe } from "../../converge/observe.js";
import type { Finding, StatusCheck } from "../../converge/status-check.js";
import { resultOf, type HostResult } from "../../events.js";
import type { Redactor } from "../../secrets/redact.js";
import { sh } from "../../shell.js";
import { readHistory } from "../history.js";
import { awayText, heldText, statusOfError } from "../host-status.js";
import { inspect } from "../inspect.js";
import { diskCheck, keptCheck } from "./disk.js";
import { gatewayStatusOf, livenessFindings, type GatewayStatus } from "./gateways.js";
import { probeAgents } from "./probe.js";

const checks: StatusCheck[] = [diskCheck, keptCheck, watchdogCheck, ...kinds.flatMap(({ status = [] }) => status)];

/** What an agent can make of a host whose gateways all serve, worst first. */
const agentStates = ["failing", "awaiting-login", "no-model"] as const;

export interface Status {
  host: string;
  /**
   * The state of the first gateway that is not serving, or else the health of the agent that is worst off. `parked`
   * has no gateway declared.
   */
  status:
    | GatewayStatus["state"]
    | (typeof agentStates)[number]
    | "parked"
    | "held"
    | "retired"
    | "away"
    | "unreachable"
    | "unchecked";
  release?: string;
  gateways: GatewayStatus[];
  /** The default profile, then the others by name. Empty for a host that could not be read, or is retired. */
  agents: AgentStatus[];
  findings: Finding[];
  problem?: string;
}

/** More to ask in the same round trip. The fields that `read` returns join the status of each host that answered. */
export interface StatusExtension<Fields> {
  probes(target: Target): Probe[];
  read(target: Target, observed: Observed, redactor: Redactor): Fields;
}

export interface StatusOptions<Fields> {
  extension?: StatusExtension<Fields>;
  /** Also take one real turn with each agent whose gateway is up. This spends tokens. */
  probe?: boolean;
}

// Enough for some dozens of runs.
const readReceipts = ({ receipts }: Layout): string => sh`[ ! -f ${receipts} ] || tail -c 65536 ${receipts}`;

/** Whether a host's agents can answer, and do their jobs. It takes no lock and, unless it probes, writes nothing. */
export async function statusOf<Fields extends object = object>(
  target: Target,
  controller: Controller,
  { extension, probe }: StatusOptions<Fields> = {},
): Promise<Status & Partial<Fields>> {
  const noFields: Partial<Fields> = {};
  let host: Host | undefined;
  try {
    host = await Host.connect(target, controller);
    const probes = [
      ...livenessProbes(gatewaysOf(target), target.machine),
      ...agentProbes(target),
      { script: readReceipts(host.layout) },
      ...checks.flatMap((check) => check.probes(target)),
      ...(extension?.probes(target) ?? []),
    ];
    // A whole inspection, because it teaches the redactor the host's secrets, which Hermes's errors may quote.
    const inspection = await inspect(host, { probes, vendors: true });
    const fields = extension?.read(target, inspection.observed, host.redactor) ?? noFields;
    const found = judgeHost(host, inspection);
    return { ...(probe ? judgeHost(host, inspection, await probeAgents(host, found)) : found), ...fields };
  } catch (error) {
    const { status, problem = awayText() } = statusOfError(target, host?.redacted(error) ?? error, "unchecked");
    return { host: target.name, status, gateways: [], agents: [], findings: [], problem, ...noFields };
  }
}

function judgeHost(
  { target, machine, layout, redactor }: Host,
  inspection: Inspection,
  probed?: Map<string, Turn>,
): Status {
  const { observed, manifests, held } = inspection;
  const live = readLiveness(gatewaysOf(target), observed, machine);
  const warnings = caveats(inspection, live.length === 0).map((text): Finding => ({
    topic: "gateway",
    level: "warning",
    text: redactor.text(text),
  }));
  const retirement = readHolds(layout, observed).find(({ reason, profile }) => reason === retiredReason && !profile);
  if (retirement && !manifests.own && live.every(({ status }) => status.state !== "running")) {
    const problem = redactor.text(
      `it was retired by ${retirement.by} at ${retirement.at}. Remove it from the inventory.`,
    );
    return { host: target.name, status: "retired", gateways: [], agents: [], findings: warnings, problem };
  }

  const gateways = live.map((gateway) => gatewayStatusOf(gateway, redactor));
  let past: PastRun[] | undefined;
  const runs = (): PastRun[] => (past ??= readHistory(observed.output(readReceipts(layout))).runs);
  const { agents, findings: ofAgents } = judgeAgents({ target, observed, gateways: live, runs, redactor, probed });
  const status: Status["status"] =
    gateways.find(({ state }) => state !== "serving")?.state ??
    agentStates.find((state) => agents.some(({ health }) => health === state)) ??
    (gateways.length > 0 ? "serving" : "parked");
  const findings = [
    ...warnings,
    ...live.flatMap((gateway) => livenessFindings(gateway, target.name)),
    ...ofAgents,
    ...checks.flatMap((check) => check.findings(target, observed, redactor, inspection)),
  ];
  const { current } = readReleases(layout, observed);
  const seen = { host: target.name, status, release: current && describeRelease(current), gateways, agents, findings };
  return held ? { ...seen, status: "held", problem: heldText(held) } : seen;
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

/**
 * A canary with nothing to change is never applied, so nothing else would notice that it has stopped serving. It fails
 * for what would fail an apply. A failed job does not count: it may not run again for a week.
 */
export async function canaryFault(target: Target, controller: Controller): Promise<HostResult | undefined> {
  const { host, status, gateways, findings, problem } = await statusOf(target, controller);
  if (status === "held" || status === "retired") {
    return resultOf(host, "held", { problem: `${problem}\nA held canary has not passed.` });
  }
  if (problem) return resultOf(host, status === "unreachable" ? status : "failed", { problem });
  const down = gateways.find(({ state }) => state !== "serving");
  const fault = down
    ? `its gateway is ${down.state}${down.reason ? ` (${down.reason})` : ""}`
    : findings.find(({ topic, level }) => level === "failing" && ["turn", "mcp"].includes(topic))?.text;
  return fault ? resultOf(host, "failed", { problem: `this canary matches the inventory, but ${fault}.` }) : undefined;
}
