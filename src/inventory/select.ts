import { FleetError } from "../errors.js";
import { listed, nearest } from "../wording.js";
import type { Inventory, InventoryHost } from "./load.js";
import { hostFinder, splitPatterns } from "./patterns.js";
import { printable } from "./tree.js";

export interface HostFilter {
  /** Each is `NAME`, `GLOB` or `@group`, or several of them with commas between. */
  hosts?: string[];
  stacks?: string[];
}

/** The hosts that match any of `hosts` and are in any of `stacks`, in inventory order. No filter means all. */
export function selectHosts(inventory: Inventory, { hosts = [], stacks = [] }: HostFilter = {}): InventoryHost[] {
  const known = inventory.stacks.map(({ name }) => name);
  for (const stack of stacks) {
    if (!known.includes(stack)) throw new FleetError(`There is no stack "${printable(stack)}".`, advice(stack, known));
  }
  const inStacks = (host: InventoryHost) => stacks.length === 0 || stacks.includes(host.stack);

  if (hosts.length === 0) {
    const selected = inventory.hosts.filter(inStacks);
    if (selected.length > 0 || stacks.length === 0) return selected;
    const used = [...new Set(inventory.hosts.map(({ stack }) => stack))];
    throw new FleetError(`No host is in the stack ${listed(stacks, "or")}.`, choices(used));
  }

  const find = hostFinder(inventory.hosts);
  const selected = new Set<InventoryHost>();
  // An empty pattern, as an unset shell variable gives, must match nothing rather than everything.
  for (const pattern of hosts.flatMap((text) => (splitPatterns(text).length > 0 ? splitPatterns(text) : [""]))) {
    const found = find(pattern);
    if (found.length === 0) throw noMatch(pattern, inventory.hosts);
    if (!found.some(inStacks)) {
      const homes = [...new Set(found.map(({ stack }) => stack))];
      throw new FleetError(
        `No host in the stack ${listed(stacks, "or")} matches "${printable(pattern)}".`,
        `leave out --stack, or choose ${listed(homes, "or")}.`,
      );
    }
    for (const host of found) selected.add(host);
  }
  return inventory.hosts.filter((host) => selected.has(host) && inStacks(host));
}

function noMatch(pattern: string, hosts: InventoryHost[]): FleetError {
  const groups = new Set(hosts.flatMap((host) => host.groups.map((group) => `@${group}`)));
  const names = hosts.map(({ name }) => name);
  const known = pattern.startsWith("@") ? [...groups, ...names] : [...names, ...groups];
  return new FleetError(`No host matches "${printable(pattern)}".`, advice(pattern, known));
}

function advice(typed: string, known: string[]): string | undefined {
  const near = nearest(typed, known);
  return near === undefined ? choices(known) : `did you mean "${near}"?`;
}

function choices(known: string[]): string | undefined {
  const shown = known.length > 10 ? [...known.slice(0, 8), `${known.length - 8} more`] : known;
  return known.length > 0 ? `choose from ${listed(shown, "and")}.` : undefined;
}
