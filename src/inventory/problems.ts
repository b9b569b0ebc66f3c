import { catching, FleetError } from "../errors.js";
import { listed } from "../wording.js";
import type { Place } from "./tree.js";

export interface Problem extends Place {
  message: string;
  /** The hosts that it concerns. Absent when the line is wrong whichever hosts use it. */
  hosts?: string[];
}

/** Everything that is wrong with an inventory, one problem a line. */
export class InventoryError extends FleetError {
  constructor(readonly problems: Problem[]) {
    super(problems.map(format).join("\n"));
  }
}

/** Stops the reading of one file, or of all, when going on would be meaningless or costly. */
export function refuse(place: Place, message: string): never {
  throw new InventoryError([{ ...place, message }]);
}

export function format({ file, line, key, message, hosts = [] }: Problem): string {
  const keyNamesHost = hosts.length === 1 && `${key}.`.startsWith(`hosts.${hosts[0]}.`);
  const shown = hosts.length > 4 ? [...hosts.slice(0, 3), `${hosts.length - 3} more`] : hosts;
  const affected = hosts.length === 0 || keyNamesHost ? "" : ` (for ${listed(shown, "and")})`;
  return `${file}:${line}: ${key ? `${key}: ` : ""}${message}${affected}`;
}

/** Collects problems, so that a line which many hosts inherit is reported once. */
export class Problems {
  private readonly byPlace = new Map<string, Problem[]>();

  get isEmpty(): boolean {
    return this.byPlace.size === 0;
  }

  add(place: Place, message: string, host?: string): void {
    const id = `${place.file}:${place.line}:${place.column}:${place.key}`;
    const here = this.byPlace.get(id) ?? [];
    this.byPlace.set(id, here);
    // Once a value is wrong in itself, what follows from that is noise.
    if (here.some((problem) => !problem.hosts)) return;
    const hosts = here.find((problem) => problem.message === message)?.hosts;
    if (!hosts) here.push(host === undefined ? { ...place, message } : { ...place, message, hosts: [host] });
    else if (host !== undefined && hosts.at(-1) !== host) hosts.push(host);
  }

  /** Runs a step that may `refuse`, and keeps its problems with the rest. */
  attempt<T>(step: () => T): T | undefined {
    const result = catching(InventoryError, step);
    if (!(result instanceof InventoryError)) return result;
    for (const { message, ...place } of result.problems) this.add(place, message);
    return undefined;
  }

  throwIfAny(): void {
    if (!this.isEmpty) throw new InventoryError(this.all());
  }

  all(): Problem[] {
    const inReadingOrder = (a: Problem, b: Problem) =>
      Number(a.file > b.file) - Number(a.file < b.file) || a.line - b.line || (a.column ?? 0) - (b.column ?? 0);
    return [...this.byPlace.values()].flat().sort(inReadingOrder);
  }
}
