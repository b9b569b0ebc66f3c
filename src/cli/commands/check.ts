import { targetsOf } from "../../../components/declare.js";
import { notesOf } from "../../inventory/notes.js";
import type { Warning } from "../../inventory/policy.js";
import { format, type Problem } from "../../inventory/problems.js";
import { plural } from "../../text.js";
import type { Options, Report } from "../run.js";
import { select, type Selection } from "../selection.js";

export function run(options: Options): Report {
  const selection = select(options);
  // Rendering finds what no schema can, such as two features that claim one key.
  targetsOf(selection);
  const hosts = selection.hosts.map(({ name, stack, spec }) => ({ host: name, stack, platform: spec.platform }));
  const stacks = new Set(hosts.map(({ stack }) => stack));
  const { warnings, notes, lines } = remarksOn(selection);
  const verdict = `The inventory is valid: ${plural(hosts.length, "host")} in ${plural(stacks.size, "stack")}.`;
  return { exitCode: 0, text: [...lines, verdict].join("\n"), json: { hosts, warnings, notes } };
}

export function remarksOn({ inventory, hosts }: Selection): { warnings: Warning[]; notes: Problem[]; lines: string[] } {
  const [warnings, notes] = [inventory.warnings(hosts), notesOf(hosts)];
  const lines = [
    ...warnings.map((warning) => `warning: ${format(warning)} [${warning.name}]`),
    ...notes.map((note) => `note: ${format(note)}`),
  ];
  return { warnings, notes, lines };
}
