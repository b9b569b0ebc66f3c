import type { FleetError } from "../errors.js";
import type { Json } from "../json.js";
import type { Host } from "./host.js";

/** One way in which a host differs from its declaration. It holds no secret. */
export interface Change {
  kind: string;
  /** A path, or the name of a service or release. */
  item: string;
  /** The key within a shared file, or the aspect of the item, such as `mode`. */
  key?: string;
  /** The profile that the item belongs to, if it is not the default one. */
  profile?: string;
  /** What an apply will do. */
  action: "add" | "change" | "remove";
  /** `edited`: the host left what was last applied. `pending`: the declaration did, and has not been applied. */
  cause: "edited" | "pending";
  declared?: Json;
  observed?: Json;
  /** A unified diff from observed to declared text. */
  diff?: string;
  /** Where in the declaration `observed` belongs, so that Pulumi can show it as a difference. */
  at?: string[];
}

/** One path's part in the swap. With neither `content` nor `link`, the path is removed. */
export interface Write {
  path: string;
  content?: string | Buffer;
  mode?: string;
  link?: string;
  /** For a file that others write: its hash when we read it, or null if absent. The swap needs it unchanged. */
  readAs?: string | null;
  /** Where it was read, if a move brings it to `path`. */
  readFrom?: string;
  /** We did not write what is there, so a copy is kept. */
  keepCopy?: boolean;
}

/** A rename of a whole folder, within one file system. `to` must not exist. */
export interface Move {
  from: string;
  to: string;
}

export interface Step {
  doing: string;
  run(host: Host): Promise<void>;
  /** Files that the step changes, and that a rollback must restore. */
  changes?: string[];
  /** It runs even when the operator overrides the drain or the backup that it stands among. */
  required?: boolean;
}

/** What to do to one host, in the order of its fields. Making a plan touches nothing. */
export class Plan {
  readonly changes: Change[] = [];
  /** Drift that an apply leaves alone until a person acts. A note says what to do. */
  readonly postponed: Change[] = [];
  /** Worth knowing, but not drift. */
  readonly notes: string[] = [];
  /** Any of these stops an apply before it changes anything. */
  readonly refusals: FleetError[] = [];
  /** Files that someone must repair. A refused apply saves a copy of each first. */
  readonly brokenFiles: string[] = [];
  /** The items that this scope owns, which no other scope may declare. */
  readonly claims: string[] = [];
  /** Files in which keys are declared. */
  readonly sharedFiles: string[] = [];
  /** Paths whose content will change. */
  readonly changedPaths = new Set<string>();
  /** Running services that will be restarted. */
  readonly restarts: string[] = [];

  /** Runs while the old services still serve. Nothing here is undone, and a new plan must find it done. That plan
   * may stage more, which is how a step waits for another. */
  readonly stage: Step[] = [];
  /** Runs after staging and before anything is touched, such as a backup. A failure here blocks the change. */
  readonly safeguards: Step[] = [];
  /** Runs once the guard is armed. */
  readonly drain: Step[] = [];
  readonly migrate: Step[] = [];
  /** Made in order, once services have stopped and before the writes. */
  readonly moves: Move[] = [];
  readonly writes: Write[] = [];
  /** Shell around the swap, and around its undoing. `undrain` runs in both, between the writes and the starts. */
  readonly scripts = {
    stop: [] as string[],
    undrain: [] as string[],
    start: [] as string[],
    undoStop: [] as string[],
    undoStart: [] as string[],
  };
  /** Services that must not start at boot before the guard has looked. */
  readonly guarded: string[] = [];
  /** A failure here rolls the change back. */
  readonly confirm: Step[] = [];
  /** The controller's part of a rollback, for what the guard may not do, such as a step that needs root. */
  readonly undo: Step[] = [];
  /** Shows, after a rollback, that what served before serves again. */
  readonly afterUndo: Step[] = [];
  /** Each says what a rollback could not put back, for the run's error. */
  readonly undoNotes: (() => Promise<string>)[] = [];
  /** Runs once the change is final. */
  readonly tidy: Step[] = [];

  /** Adds a write that changes what the path holds, and so restarts whatever watches it. */
  replace(write: Write): void {
    this.writes.push(write);
    this.changedPaths.add(write.path);
  }
}

export function actionOf(declared: unknown, observed: unknown): Change["action"] {
  if (declared === undefined) return "remove";
  return observed === undefined ? "add" : "change";
}

/** Takes the same measure, such as a hash, of what was last applied and of what is there. */
export function causeOf(applied: string | undefined, observed: string | undefined): Change["cause"] {
  return applied !== undefined && applied !== observed ? "edited" : "pending";
}
