import { review } from "../../operations/review/compare.js";
import { findProject } from "../../project.js";
import { diffSheet } from "../../report/diff.js";
import { reviewText } from "../../report/review.js";
import { groupAlike } from "../../report/sheet.js";
import type { Options, Report } from "../run.js";

export function run({ base, host, stack, verbose }: Options & { base: string; verbose?: boolean }): Report {
  const found = review(findProject(), base, { hosts: host, stacks: stack });
  const sheet = diffSheet(found, verbose);
  const groups = groupAlike(found.hosts.map(({ host, changes }) => ({ host, items: changes })));
  return {
    exitCode: 0,
    text: reviewText(sheet),
    json: { ...found, groups: groups.map(({ hosts, items }) => ({ hosts, changes: items })) },
    sheet,
  };
}
