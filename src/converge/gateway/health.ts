import { parseJson } from "../../json.js";
import * as z from "zod";
import { FleetError } from "../../errors.js";
import { SILENT_WHEN_SHARED } from "../../hermes/channel-table.js";
import { shortestApiKey } from "../../hermes/channels.js";
import { profileAt } from "../../hermes/profile-folders.js";
import { sh } from "../../shell.js";
import type { GatewayRole, Machine } from "../declaration.js";
import type { Host } from "../host.js";
import { managerOf } from "../managers/index.js";
import type { ServiceRef, ServiceStatus } from "../managers/manager.js";
import { observe, type Observed, type Probe } from "../observe.js";

const text = z.string().nullish();
const reportSchema = z.object({
  pid: z.number(),
  gateway_state: text,
  exit_reason: text,
  active_agents: z.number().nullish(),
  updated_at: text,
  served_profiles: z.array(z.string()).nullish(),
  platforms: z.record(z.string(), z.object({ state: text, error_message: text, updated_at: text })).default({}),
});

/** What a gateway last wrote about itself. The file outlives its writer, and entries carry over between runs. */
export type Report = z.infer<typeof reportSchema>;

/**
 * The live gateway that wrote the report: its own pid, then its ancestors'. Empty when it is gone. All are the host's:
 * for a gateway in a container, Docker's client stands in.
 */
export type Lineage = number[];

export interface Health {
  state: "serving" | "starting" | "draining" | "disconnected" | "crash-looping" | "failed" | "stopped" | "unloaded";
  /** In Hermes's own words where it gave any. Not redacted. */
  reason?: string;
  /** Waiting will not help. */
  hopeless?: boolean;
  /** Turns and jobs in flight. */
  work: number;
}

/** A gateway, and the service that runs it. */
export interface GatewayRef {
  ref: ServiceRef;
  role: GatewayRole;
}

export interface Reading {
  health: Health;
  status: ServiceStatus;
}

const reportPath = (home: string): string => `${home}/gateway_state.json`;
const traceWriter = (home: string): string => sh`trace_gateway_once ${home}; echo "$lineage $contained"`;

export function healthProbes(home: string): Probe[] {
  return [{ file: reportPath(home) }, { script: traceWriter(home) }];
}

export function lineageOf(home: string, observed: Observed): Lineage {
  return observed.output(traceWriter(home)).match(/\d+/g)?.map(Number) ?? [];
}

export function isContained(home: string, observed: Observed): boolean {
  return observed.output(traceWriter(home)).includes("contained");
}

/** Why the gateway's report cannot be read, if something is in its place. */
export function reportProblem(home: string, observed: Observed): string | undefined {
  const file = observed.fileOrProblem(reportPath(home));
  return file instanceof FleetError ? file.problem : undefined;
}

export function reportOf(home: string, observed: Observed): Report | undefined {
  const file = observed.fileOrProblem(reportPath(home));
  return file instanceof FleetError ? undefined : parseJson(reportSchema, file?.bytes.toString());
}

export function healthOf(role: GatewayRole, status: ServiceStatus, observed: Observed): Health {
  const report = reportOf(role.home, observed);
  const lineage = lineageOf(role.home, observed);
  // A container's pids mean nothing here, and repeat at every start. Its reports are told apart by their time alone.
  if (report && isContained(role.home, observed)) report.pid = lineage[0] ?? 0;
  const health = judge(role.channels, status, report, lineage, role);
  const problem = reportProblem(role.home, observed);
  return problem && health.state === "starting" ? { ...health, reason: problem } : health;
}

export function probesForGateways(gateways: GatewayRef[], machine: Machine): Probe[] {
  const services = gateways.map(({ ref }) => ref);
  if (services.length === 0) return [];
  return [...managerOf(machine).probes(services, machine), ...gateways.flatMap(({ role }) => healthProbes(role.home))];
}

export function readGateways(gateways: GatewayRef[], observed: Observed, machine: Machine): (GatewayRef & Reading)[] {
  const services = gateways.map(({ ref }) => ref);
  if (services.length === 0) return [];
  const statuses = managerOf(machine).read(services, observed, machine);
  return gateways.map(({ ref, role }) => {
    const status = statuses.get(ref.name)!;
    return { ref, role, status, health: healthOf(role, status, observed) };
  });
}

/** One round trip, and one question to the service manager, for all of them. */
export async function checkGateways(host: Host, gateways: GatewayRef[]): Promise<(GatewayRef & Reading)[]> {
  return readGateways(gateways, await observe(host, probesForGateways(gateways, host.machine)), host.machine);
}

/** The same for whichever gateway runs in the home, whatever supervises it. */
export async function checkAnyGateway(host: Host, role: GatewayRole): Promise<Reading> {
  const observed = await observe(host, healthProbes(role.home));
  const [pid] = lineageOf(role.home, observed);
  const state = pid ? "running" : "stopped";
  const status: ServiceStatus = { state, pid, enabled: true, stale: false, overrides: [], restarts: 0 };
  return { health: healthOf(role, status, observed), status };
}

/** `degraded` with no reason means that a channel has failed, and its own entry says which. A watchdog gives a reason. */
function isUp({ gateway_state: state, exit_reason: reason }: Report): boolean {
  return state === "running" || (state === "degraded" && !reason);
}

/** Where Hermes itself gives no reason. */
const whyNotStarted: Record<string, string> = {
  api_server: `it needs an API_SERVER_KEY of ${shortestApiKey} characters or more`,
};

const isSinceStart = ({ startedAt = 0 }: ServiceStatus, time?: string | null): boolean =>
  Date.parse(time ?? "") / 1000 >= startedAt;

/** What the running gateway says of one channel. `problem` is absent while there is nothing wrong with it. */
export function channelIn(report: Report, name: string, status: ServiceStatus): { state: string; problem?: string } {
  const entry = report.platforms[name];
  const state = isSinceStart(status, entry?.updated_at) ? entry?.state : undefined;
  if (state === "connected") return { state };
  if (!state && SILENT_WHEN_SHARED.includes(name.split(":")[1] ?? "")) return { state: "unknown" };
  const why = state ? entry?.error_message : whyNotStarted[name];
  return { state: state ?? "not started", problem: `${name} is ${state ?? "not started"}${why ? `: ${why}` : ""}` };
}

/** Hermes exits with this on `/restart`, and from 0.22 when another gateway of the account is not yet up. */
const asksForRestart = 75;

/** From 0.22, a profile's own gateway also exits with 1 until the shared one has reported that it gave the profile up. */
const isRetry = ({ lastExit, restarts }: ServiceStatus, { home }: Partial<GatewayRole>): boolean =>
  restarts < 2 && (lastExit === asksForRestart || (lastExit === 1 && Boolean(home && profileAt(home))));

/** Serving means that the service's own process wrote `running`, and `connected` for each channel, since it started. */
export function judge(
  channels: string[],
  status: ServiceStatus,
  report: Report | undefined,
  lineage: Lineage,
  role: Partial<Pick<GatewayRole, "home" | "profiles">> = {},
): Health {
  const recent = isSinceStart(status, report?.updated_at) ? report : undefined;
  const exitReason = recent?.exit_reason ?? (status.lastExit ? `it exited with ${status.lastExit}` : undefined);

  if (status.state === "restarting" && isRetry(status, role)) {
    return { state: "starting", reason: `${exitReason}, and is being started again`, work: 0 };
  }
  if (status.state === "restarting") return { state: "crash-looping", reason: exitReason, hopeless: true, work: 0 };
  if (status.state !== "running") return { state: status.state, reason: exitReason, hopeless: true, work: 0 };

  const own = recent && recent.pid === lineage[0] && lineage.includes(status.pid ?? 0) ? recent : undefined;
  const work = own?.active_agents ?? 0;
  if (own?.gateway_state === "draining") return { state: "draining", reason: `${work} in flight`, work };
  if (!own || !isUp(own)) {
    const reason = own?.exit_reason ?? `it has ${own ? `reported ${own.gateway_state}` : "not reported yet"}`;
    return { state: status.restarts > 1 ? "crash-looping" : "starting", reason, hopeless: status.restarts > 1, work };
  }

  const down = channels.map((name) => channelIn(own, name, status)).filter(({ problem }) => problem);
  const skipped = (role.profiles ?? []).filter((profile) => own.served_profiles?.includes(profile) === false);
  if (down.length + skipped.length === 0) return { state: "serving", work };
  const reasons = down.map(({ problem }) => problem);
  return {
    state: "disconnected",
    reason: [...reasons, ...skipped.map((profile) => `profile ${profile} is not served`)].join("; "),
    hopeless: down.some(({ state }) => state === "fatal"),
    work,
  };
}
