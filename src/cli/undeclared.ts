// Hosts that the state has and the inventory lacks, which nothing else would look at.
import { namesInState } from "../pulumi/engine/state.js";
import { someOf, type Note } from "../report/sheet.js";
import type { Options } from "./run.js";
import type { Selection } from "./selection.js";

export interface Undeclared {
  host: string;
  stack: string;
}

export async function undeclaredHosts({ inventory }: Selection, options: Options): Promise<Undeclared[]> {
  if (options.host) return [];
  const declared = new Set(inventory.hosts.map(({ name }) => name));
  const all = await namesInState(inventory.root);
  return all.filter(({ host, stack }) => !declared.has(host) && (options.stack?.includes(stack) ?? true));
}

export function undeclaredNotes(hosts: Undeclared[]): Note[] {
  if (hosts.length === 0) return [];
  const names = hosts.map(({ host }) => host);
  const lines = [
    `${someOf(names, 50)}: not checked, and perhaps still running`,
    "Next: put each entry back, or list it under removed and apply.",
  ];
  return [{ heading: "In the state, but not in the inventory", lines }];
}
