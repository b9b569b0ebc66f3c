import { settingsOf, type Setting } from "../../operations/review/provenance.js";
import { hostBlock } from "../../text.js";
import type { Options, Report } from "../run.js";
import { select } from "../selection.js";

const widestColumn = 72;

export function run(_options: Options, patterns: string[]): Report {
  const selection = select({ host: patterns });
  const settings = settingsOf(selection.inventory.root, selection.hosts);
  const hosts = selection.hosts.map(({ name, stack, groups }, index) => ({
    host: name,
    stack,
    groups,
    settings: settings[index]!,
  }));
  const blocks = hosts.map(({ host, stack, groups, settings }) =>
    hostBlock(host, [`stack ${stack}`, ...groups.map((group) => `@${group}`)].join(", "), linesOf(settings)),
  );
  return { exitCode: 0, text: blocks.join("\n"), json: { hosts } };
}

function linesOf(settings: Setting[]): string[] {
  const values = settings.map(({ key, value }) => {
    const isSecret = typeof value === "string" && /^\(secret from .*\)$/.test(value);
    return `${key}: ${isSecret ? value : JSON.stringify(value)}`;
  });
  const width = Math.max(...values.map(({ length }) => (length > widestColumn ? 0 : length)));
  return settings.map(
    ({ file, line, role }, index) =>
      `${values[index]!.padEnd(width)}  # ${file ? `${file}:${line}` : "default"}${role ? `, role ${role}` : ""}`,
  );
}
