import { FleetError, messageOf } from "../errors.js";
import type { Change } from "./change.js";
import type { Host, Limits } from "./host.js";
import type { Transition } from "./transitions.js";

/** One path's part in the swap. With neither `content` nor `link`, the path is removed. */
export interface Write {
  path: string;
  content?: string | Buffer;
  mode?: string;
  link?: string;
  /** A shared file's hash when we read it, or null if it was absent. The swap is refused if that has changed. */
  readAs?: string | null;
  /** Where it was read, if a move brings it to `path`. */
  readFrom?: string;
  /** We did not write the existing file, so a copy of it is kept. */
  keepCopy?: boolean;
}

/** A rename of a whole folder, within one file system. `to` must not exist. */
export interface Move {
  from: string;
  to: string;
}

/** An agent that a change was kept for, though it was not seen to work. */
export interface Unproved {
  profile: string;
  state: "unproved" | "no-model" | "awaiting-login";
  reason: string;
}

export function describeUnproved({ profile, state, reason }: Unproved): string {
  const finding = { unproved: "is unproved", "no-model": "cannot answer", "awaiting-login": "awaits a login" }[state];
  return `profile ${profile} ${finding}: ${reason}`;
}

export interface Step {
  /** Progress text for the operator. Nothing else reads it. */
  doing: string;
  /** A `verify` step may return what it could not prove, and that does not undo the change. */
  run(host: Host): Promise<void | Unproved[]>;
}

/** A step that runs one script as the agent's account. */
export function scriptStep(doing: string, script: string, limits?: Limits): Step {
  return { doing, run: async (host) => void (await host.run(doing, script, limits)) };
}

export interface StagingStep extends Step {
  /** Identifies what the step makes. If the next plan asks for the same again, the step has failed. */
  makes: string;
}

/** What the controller runs, by phase. `commit` runs the phases in this order. */
const noSteps = () => ({
  /** Runs before `stage`: what other staging needs, and checks that should fail before a long install. */
  prepare: [] as StagingStep[],
  /** Runs while the old services still serve, and is not undone. The host is then planned again. */
  stage: [] as StagingStep[],
  /** The last chance to refuse before anything is touched. */
  checks: [] as Step[],
  /** Only the first runs, since one backup serves all who ask. `--no-backup` skips it. */
  backup: [] as Step[],
  /** Waits for work in flight, once the guard is armed. `--no-drain` skips it. */
  drain: [] as Step[],
  beforeSwap: [] as Step[],
  migrate: [] as Step[],
  /** Runs before the wait for the services: work that the swap cannot do, such as root's, and early checks. */
  afterSwap: [] as Step[],
  /** Waits for the started services. A failure here or in `verify` rolls the change back. */
  health: [] as Step[],
  verify: [] as Step[],
  /** Runs once the change is final. A failure fails the command, and undoes nothing. */
  afterConfirm: [] as Step[],
  /** Like `afterConfirm`, but runs after the receipt that says `confirmed`. */
  tidy: [] as Step[],
  /** The controller's part of a rollback, for what the guard may not do. */
  undo: [] as Step[],
  /** Checks after a rollback that the gateways which served before the change serve again. */
  afterUndo: [] as Step[],
});

/** Shell that the swap runs around its moves and writes, and that the guard runs around its undoing. */
const noScripts = () => ({
  beforeStop: [] as string[],
  stop: [] as string[],
  afterStop: [] as string[],
  /** Ends the drain. Both the swap and a rollback run it, between their writes and their starts. */
  undrain: [] as string[],
  start: [] as string[],
  undoStop: [] as string[],
  undoStart: [] as string[],
});

/** One kind's share of a plan. Each kind fills a new one, so none can change what another has planned. */
export class PlanPart {
  readonly changes: Change[] = [];
  /** Drift that an apply leaves alone until a person acts. A note says what to do. */
  readonly postponed: Change[] = [];
  /** Information for the operator that does not count as drift. */
  readonly notes: string[] = [];
  /** Any of these stops an apply before it changes anything. */
  readonly refusals: FleetError[] = [];
  /** Files that someone must repair. A refused apply saves a copy of each first. */
  readonly brokenFiles: string[] = [];
  /** The items that this scope owns, which no other scope may declare. */
  readonly claims: string[] = [];
  /** Files in which keys are declared. */
  readonly sharedFiles: string[] = [];
  /** Files that the `migrate` steps change in place, and that a rollback must restore. */
  readonly migratedFiles: string[] = [];
  readonly changedPaths: string[] = [];
  readonly transitions: Transition[] = [];
  /** Services that must not start at boot before the guard has looked. */
  readonly guarded: string[] = [];

  /** Moves of folders in which files are planned too. They come first, and those files follow their folder. */
  readonly relocations: Move[] = [];
  /** Made in order, once services have stopped and before the writes. */
  readonly moves: Move[] = [];
  /** If a path is written twice, the later write decides its content. */
  readonly writes: Write[] = [];
  /** Paths that the guard needs. The swap does not remove them: a `tidy` step of this part must. */
  readonly neededByGuard: string[] = [];
  readonly scripts = noScripts();
  readonly steps = noSteps();
  /** Each says what a rollback could not put back, for the run's error. */
  readonly undoNotes: ((host: Host) => Promise<string>)[] = [];

  /** Adds a write that changes the path's content, and so restarts whatever watches it. */
  replace(write: Write): void {
    this.writes.push(write);
    this.changedPaths.push(write.path);
  }

  refuse(problem: string, next?: string): void {
    this.refusals.push(new FleetError(problem, next));
  }
}

type Lists<T> = { readonly [Name in keyof T]: T[Name] extends (infer Item)[] ? readonly Frozen<Item>[] : never };
type Frozen<Item> = Item extends Change | Write | Move ? Readonly<Item> : Item;
type Flat = Omit<PlanPart, "scripts" | "steps" | "replace" | "refuse">;

/** What to do to one host. Making a plan touches nothing, and nothing changes a plan once it is made. */
export interface Plan extends Lists<Flat> {
  readonly scripts: Lists<PlanPart["scripts"]>;
  readonly steps: Lists<PlanPart["steps"]>;
}

const listNames = Object.keys(new PlanPart()).filter((name) => !["scripts", "steps", "relocations"].includes(name));
const [scriptNames, phases] = [Object.keys(noScripts()), Object.keys(noSteps())];

/** Joins parts, or whole plans, in order. */
export function joinPlans(...parts: Plan[]): Plan {
  const whole = new PlanPart();
  for (const part of parts) {
    append(whole, part, listNames);
    append(whole.scripts, part.scripts, scriptNames);
    append(whole.steps, part.steps, phases);
    if (part.relocations.length > 0) relocate(whole, part.relocations);
  }
  const writes = new Map<string, Write>();
  for (const write of whole.writes.splice(0)) {
    const earlier = writes.get(write.path);
    writes.set(write.path, earlier ? { ...write, ...earlier, content: write.content, link: write.link } : write);
  }
  for (const write of writes.values()) {
    if ((write.content ?? write.link) !== undefined || !whole.neededByGuard.includes(write.path))
      whole.writes.push(write);
  }
  return whole;
}

function append(whole: object, part: object, names: string[]): void {
  for (const name of names) {
    const items = (part as Record<string, unknown[]>)[name]!;
    for (const item of items) (whole as Record<string, unknown[]>)[name]!.push(item);
  }
}

/** Earlier kinds planned with the folders where they were observed. This points their paths at the new places. */
function relocate({ writes, moves }: PlanPart, relocations: readonly Move[]): void {
  const moved = (path: string): string => {
    const move = relocations.find(({ from }) => path.startsWith(`${from}/`));
    return move ? move.to + path.slice(move.from.length) : path;
  };
  writes.forEach((write, index) => {
    if (moved(write.path) !== write.path) writes[index] = { ...write, path: moved(write.path), readFrom: write.path };
  });
  moves.push(...relocations, ...moves.splice(0).map(({ from, to }) => ({ from: moved(from), to: moved(to) })));
}

export function requireNoRefusal({ refusals: [first, ...more] }: Plan): void {
  if (first) throw more.length > 0 ? new FleetError([first, ...more].map(messageOf).join("\n")) : first;
}
