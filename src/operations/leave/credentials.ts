// What to revoke when a host leaves.
import { targetIn } from "../../../components/declare.js";
import type { Inventory } from "../../inventory/load.js";
import { usesIn, without, type Use } from "../secrets/uses.js";

export interface Credential {
  /** Absent for one that the inventory does not declare. */
  source?: string;
  places: string[];
  /** The inventory's other hosts that take a secret from the same source. */
  sharedWith: string[];
}

export function credentialsOf(name: string, uses: Use[], inventory: Inventory): Credential[] {
  const others = inventory.hosts
    .filter((host) => host.name !== name)
    .map((host) => ({ name: host.name, uses: usesIn(targetIn(inventory, host)) }));
  const distinct = without(uses, []);
  return [...new Set(distinct.map(({ source }) => source))].sort().map((source) => ({
    source,
    places: distinct.filter((use) => use.source === source).map(({ key, item }) => `${key} in ${item}`),
    sharedWith: others.filter((other) => other.uses.some((use) => use.source === source)).map((other) => other.name),
  }));
}

export function credentialLines(credentials: Credential[]): string[] {
  if (credentials.length === 0) return ["It was given no credential that we know of."];
  const lines = credentials.flatMap(({ source, places, sharedWith }) => {
    const sharing = sharedWith.length > 0 ? `shared with ${sharedWith.join(", ")}` : "no other host uses it";
    return [source ? `${source}: ${sharing}` : "not from the inventory:", ...places.map((place) => `  ${place}`)];
  });
  return ["Credentials to revoke:", ...lines.map((line) => `  ${line}`)];
}

export function nextSteps(name: string, credentials: Credential[], { hosts }: Inventory): string[] {
  return [
    hosts.some((host) => host.name === name)
      ? `Next: remove ${name} from the inventory. Until then, every run tries to reach it.`
      : `${name} is already out of the inventory.`,
    ...(credentials.some(({ sharedWith }) => sharedWith.length > 0)
      ? ["Next: give each shared credential a new value at its source, run `up`, and then revoke the old one."]
      : []),
  ];
}
