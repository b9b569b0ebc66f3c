import { existsSync, readFileSync } from "node:fs";
import { FleetError } from "../../errors.js";
import { readDraft, writeAll, type FileWrite } from "../../inventory/edit/draft.js";
import { findOn, type Found } from "../../operations/pull/find.js";
import { writesFor } from "../../operations/pull/write.js";
import { redactedDiff } from "../../operations/review/values.js";
import { projectPath } from "../../project.js";
import { printable } from "../../report/changes.js";
import { plural } from "../../text.js";
import { confirm, requireTerminal } from "../confirm.js";
import { eachHost } from "../each-host.js";
import type { Options, Report } from "../run.js";
import { select } from "../selection.js";

type PullOptions = Options & { profile?: string; shared?: boolean; yes?: boolean };

export async function run(options: PullOptions, items: string[]): Promise<Report> {
  const selection = select(options);
  const { root } = selection.inventory;
  const draft = readDraft(root);
  const entries = new Map(selection.hosts.map((entry) => [entry.name, entry]));
  const hosts = await eachHost(selection, options, (target, controller) =>
    findOn(entries.get(target.name)!, target, controller, { items, profile: options.profile }),
  );
  const found = hosts.flatMap((host) => host.found);
  const writes = writesFor(draft, found, Boolean(options.shared));
  const textsOf = (): (Buffer | undefined)[] => writes.map(({ file }) => contentOf(root, file));
  const before = textsOf();
  const files = writes.map((write, index) => ({ file: write.file, ...differenceOf(write, before[index]) }));

  const lines = [
    ...found.filter(({ pulled }) => pulled).map((one) => `${nameOf(one)}: pulled`),
    ...files.flatMap(({ file, sign, diff }) => [
      `${sign} ${file}`,
      ...(diff ? diff.split("\n") : []).map((line) => `    ${line}`),
    ]),
    ...found
      .filter(({ pulled }) => !pulled)
      .map((one) => `${nameOf(one)}: ${one.problem ? `not pulled: ${one.problem}` : "left; name it to pull it"}`),
    ...hosts.flatMap(({ host, problem }) => (problem ? `${host}: ${problem}` : [])),
  ];
  const asks = writes.length > 0 && !options.yes;
  if (asks) {
    console.error(printable(lines.join("\n")));
    requireTerminal();
    await confirm("Write these files?");
  }
  const isEdited = [...draft.files].some(([file, text]) => contentOf(root, file)?.toString() !== text);
  if (isEdited || textsOf().some((text, index) => String(text) !== String(before[index]))) {
    throw new FleetError("The project was edited meanwhile, so nothing was written.", "pull again.");
  }
  writeAll(root, writes);

  const failed = found.some(({ problem }) => problem) || hosts.some(({ problem, isAway }) => problem && !isAway);
  const verdict =
    writes.length > 0
      ? `Wrote ${plural(writes.length, "file")}. See who else that changes with: hermes-fleet diff`
      : "Nothing was written.";
  const summaries = found.map(({ pulled, ...one }) => ({
    ...one,
    status: pulled ? "pulled" : one.problem ? "refused" : "left",
  }));
  return {
    exitCode: failed ? 1 : 0,
    text: [...(asks ? [] : lines), verdict].join("\n"),
    json: {
      items: summaries,
      files: files.map(({ file, diff }) => ({ file, diff })),
      hosts: hosts.map(({ host, problem }) => ({ host, problem })),
    },
  };
}

const nameOf = ({ host, profile, item }: Found): string => `${host}/${profile} ${item}`;

function contentOf(root: string, file: string): Buffer | undefined {
  const path = projectPath(root, file);
  return existsSync(path) ? readFileSync(path) : undefined;
}

function differenceOf({ content }: FileWrite, before?: Buffer): { sign: string; diff?: string } {
  return content === undefined
    ? { sign: "-" }
    : { sign: before ? "~" : "+", diff: redactedDiff(before ?? "", content) };
}
