// The order in which hosts take their turns, and who is waiting for whom.
import type { FleetEvent } from "../events.js";
import type { InventoryHost } from "../inventory/load.js";
import { inTurns } from "../pulumi/members.js";
import { hostsOf, type Pass } from "../pulumi/pass.js";
import { someOf } from "./progress.js";

export interface Wave {
  /** Such as `wave 2 of 3`. The canaries have none. */
  name?: string;
  hosts: InventoryHost[];
}

/** The canaries, then each wave, as the Pulumi program orders the hosts of one stack. */
export function wavesOf(hosts: InventoryHost[], canariesFirst = true): Wave[] {
  const [canaries = [], ...waves] = inTurns(
    hosts.map((host) => ({ ...host, canary: canariesFirst && host.spec.canary, waveSize: host.spec.rollout.waveSize })),
  );
  return [
    { hosts: canaries },
    ...waves.map((hosts, index) => ({ name: `wave ${index + 1} of ${waves.length}`, hosts })),
  ];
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

/** Follows the passes by their events, to tell who is waiting. It decides nothing. */
export class Queue {
  private readonly running = new Map<Pass, { waves: Wave[]; reported: Set<string> }>();
  private readonly busy = new Set<string>();
  /** Passes begin in order. */
  private begun = 0;

  constructor(
    private readonly passes: Pass[],
    private readonly hosts: InventoryHost[],
    private readonly canariesFirst: boolean,
  ) {}

  /** `gate` has the canaries of every stack, if the pass waits for them all. */
  begin(pass: Pass, gate?: InventoryHost[]): void {
    this.begun = this.passes.indexOf(pass) + 1;
    const hosts = new Set([...(gate ?? []), ...hostsOf(pass, this.hosts)]);
    this.running.set(pass, { waves: wavesOf([...hosts], this.canariesFirst), reported: new Set() });
  }

  end(pass: Pass): void {
    this.running.delete(pass);
  }

  /** A host's installers may run before or after its own result. */
  onEvent({ type, host }: Exclude<FleetEvent, { type: "planned" }>): void {
    if (type === "progress") this.busy.add(host);
    else this.busy.delete(host);
    if (type === "result" || type === "same") for (const { reported } of this.running.values()) reported.add(host);
  }

  waits(): Map<string, string> {
    const running = [...this.running];
    const isActive = (host: InventoryHost): boolean => running.some(([pass]) => hostsOf(pass, [host]).length > 0);
    const later = this.passes.slice(this.begun).flatMap((pass) => hostsOf(pass, this.hosts));
    const waiting = later.filter((host) => !isActive(host));
    return new Map(
      running.flatMap(([{ stack }, { waves, reported }]) => {
        const done = new Set([...reported].filter((host) => !this.busy.has(host)));
        return [...waitsIn(waves, done, { stack, later: waiting })];
      }),
    );
  }
}
