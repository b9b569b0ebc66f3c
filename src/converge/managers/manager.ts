import type { Machine, ServiceItem } from "../declaration.js";
import type { Planning } from "../kind.js";
import type { Observed, Probe } from "../observe.js";

/** Enough to find a service, whether or not it is still declared. */
export interface ServiceRef extends Pick<ServiceItem, "manager" | "path"> {
  name: string;
}

export interface ServiceStatus {
  /** `failed` has stopped and will not be restarted; `restarting` has stopped and will be. */
  state: "running" | "restarting" | "failed" | "stopped" | "unloaded";
  /** The service starts by itself after a reboot. */
  enabled: boolean;
  /** The manager has loaded a definition that differs from the one in the file. */
  stale: boolean;
  /** Files that override parts of the definition. */
  overrides: string[];
  /** Other launchd domains that have a job of this name. */
  elsewhere?: string[];
  pid?: number;
  /** When the process started, in seconds by the host's clock. */
  startedAt?: number;
  /** When the manager began that start, if it runs other commands before the process. */
  launchedAt?: number;
  /** How often the manager has restarted it since it was last started on purpose. */
  restarts: number;
  lastExit?: number;
  /** It is a launcher that runs its program at intervals, and `lastExit` is that of the program. */
  lastRunFailed?: boolean;
}

/** What a plan does to one service. `item` is undefined when the service is being removed. */
export interface ServiceUpdate extends ServiceRef {
  item?: ServiceItem;
  was: ServiceStatus;
  /** The service's process is started or replaced. If false, only its definition and start at boot are corrected. */
  starts: boolean;
}

export type Switchable = ServiceRef & Partial<Pick<ServiceItem, "state">>;

export type ManagerContext = Pick<Planning, "plan" | "observed" | "machine"> & Partial<Pick<Planning, "earlier">>;

export interface GuardScripts {
  /** Makes the guard run at boot. It runs before the transaction opens, so no transaction is ever unguarded. */
  install: string;
  /** Starts the guard, detached from the login. Harmless if it already runs. */
  start: string;
  /** Undoes `install`, once the transaction has closed. */
  disarm: string;
}

export interface ServiceManager {
  /** Declared files that hold part of the service's definition. */
  filesOf(service: ServiceRef, machine: Machine): string[];
  /** Reads the status of all these services at once. */
  probes(services: ServiceRef[], machine: Machine): Probe[];
  /** The status of each, by name. */
  read(services: ServiceRef[], observed: Observed, machine: Machine): Map<string, ServiceStatus>;
  /** Plans what the manager itself needs, such as linger. It is called only while a service is declared. */
  prepare(services: ServiceRef[], planning: ManagerContext, appliedBefore: boolean): void;
  /** Adds to the plan's scripts. The definition files are already among its writes. */
  carryOut(updates: ServiceUpdate[], planning: ManagerContext): void;
  /** Shell that stops services without root, so that a reboot does not start them. It fails if one keeps running. */
  switchOff(services: Switchable[], machine: Machine): string[];
  /** Shell that undoes `switchOff`. When the guard runs it, one service's failure does not stop the others. */
  switchOn(services: Switchable[], machine: Machine, caller?: "guard"): string[];
  /** Shell that prints what the service has written since a time on the host's clock. */
  output(service: ServiceRef, since: number, machine: Machine): string;
  /** `guard` is the script's path; it takes `check` or `watch`. */
  guard(machine: Machine, guard: string, before: string[]): GuardScripts;
}

/** Long enough for a service to stop, slowly, or for launchd to get round to starting it. */
export const switchLimit = { timeoutMs: 5 * 60_000 };
