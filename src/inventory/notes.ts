// What `check` tells an operator, though nothing is wrong.
import { isNewerThanTested, newestTested } from "../hermes/releases.js";
import type { InventoryHost } from "./load.js";
import { Problems, type Problem } from "./problems.js";

const key = "hermes.version";

/** A line that many hosts inherit gives one note. */
export function notesOf(hosts: readonly InventoryHost[]): Problem[] {
  const notes = new Problems();
  for (const host of hosts) {
    const { version } = host.spec.hermes;
    if (!isNewerThanTested(version)) continue;
    const message =
      `Hermes ${version} is newer than any release that hermes-fleet is tested with, and is treated as ` +
      `${newestTested}; try it on one host first`;
    notes.add({ ...host.locate(key)!, key }, message, host.name);
  }
  return notes.all();
}
