// The order in which hosts take their turns, and who is waiting for whom.
import { inWaves } from "../../components/rollout/render.js";
import type { FleetEvent } from "../events.js";
import type { InventoryHost } from "../inventory/load.js";
import type { EngineRun } from "../pulumi/engine/run.js";
import { someOf } from "./progress.js";

export interface Wave {
  /** Such as `wave 2 of 3`. The canaries have none. */
  name?: string;
  hosts: InventoryHost[];
}

/** The canaries, then each wave, as the Pulumi program orders the hosts of one stack. */
export function wavesOf(hosts: InventoryHost[], canariesFirst = true): Wave[] {
  const isCanary = ({ spec }: InventoryHost): boolean => canariesFirst && spec.canary;
  const others = hosts
    .filter((host) => !isCanary(host))
    .map((host) => ({ ...host, waveSize: host.spec.rollout.waveSize }));
  const waves = inWaves(others).map((hosts, index, all) => ({ name: `wave ${index + 1} of ${all.length}`, hosts }));
  return [{ hosts: hosts.filter(isCanary) }, ...waves];
}

/** A run of the engine on one stack, and the hosts of the runs that come after it. */
interface StackRun {
  stack: string;
  later: InventoryHost[];
}

/** What each host is waiting for, by name. `done` has the hosts of `waves` that have finished. */
export function waitsIn(waves: Wave[], done: ReadonlySet<string>, run?: StackRun): Map<string, string> {
  const namesIn = (hosts: InventoryHost[] = []): string[] => hosts.map(({ name }) => name);
  const at = waves.findIndex(({ hosts }) => hosts.some(({ name }) => !done.has(name)));
  const wave = waves[at];
  const awaited = namesIn(wave?.hosts).filter((name) => !done.has(name));
  const names = someOf(awaited);
  const canaries = wave && !wave.name ? `${awaited.length === 1 ? "canary" : "canaries"} ${names}` : undefined;

  const waits = new Map<string, string>();
  const stack = `stack ${run?.stack}${wave ? `: ${names}` : ""}`;
  for (const name of namesIn(run?.later)) waits.set(name, `waiting for ${canaries ?? stack}`);
  for (const [index, { hosts }] of waves.entries()) {
    for (const name of namesIn(hosts)) {
      if (wave && index > at) waits.set(name, `waiting for ${canaries ?? `${wave.name}: ${names}`}`);
      else waits.delete(name);
    }
  }
  return waits;
}

export type Pass = Pick<EngineRun, "stack" | "only">;

/** Follows the engine's passes by their events, to tell who is waiting. It decides nothing. */
export class Queue {
  private running?: { waves: Wave[]; run: StackRun; reported: Set<string>; busy: Set<string> };

  constructor(
    private readonly passes: Pass[],
    private readonly hosts: InventoryHost[],
    private readonly canariesFirst: boolean,
  ) {}

  begin(pass: Pass): void {
    const hostsOf = ({ stack, only }: Pass): InventoryHost[] =>
      this.hosts.filter((host) => host.stack === stack && (only?.includes(host.name) ?? true));
    const run = { stack: pass.stack, later: this.passes.slice(this.passes.indexOf(pass) + 1).flatMap(hostsOf) };
    this.running = { waves: wavesOf(hostsOf(pass), this.canariesFirst), run, reported: new Set(), busy: new Set() };
  }

  /** A host's installers may run before or after its own result. */
  onEvent({ type, host }: Exclude<FleetEvent, { type: "planned" }>): void {
    if (type === "progress") this.running?.busy.add(host);
    else this.running?.busy.delete(host);
    if (type === "result" || type === "same") this.running?.reported.add(host);
  }

  waits(): Map<string, string> {
    if (!this.running) return new Map();
    const { waves, run, reported, busy } = this.running;
    return waitsIn(waves, new Set([...reported].filter((host) => !busy.has(host))), run);
  }
}
