// What `diff` and `preview` have in common: wider access first, then the other edits, then what they lead to.
import type { Edit } from "../operations/review/edits.js";
import { hostBlock, plural } from "../text.js";
import { signs, showValue } from "./changes.js";
import { entryLines, groupsOf, headingOf, notesText, someOf, type Entry, type Sheet } from "./sheet.js";

const columns: Record<string, string> = {
  hermes: "Hermes",
  config: "Config",
  env: "Environment",
  gateway: "Services",
  services: "Services",
  jobs: "Jobs",
  plugins: "Plugins",
  profile: "Profiles",
  files: "Files",
};

export function entryOfEdit({ profile, key, action, before, after, diff, widens }: Edit, ...remarks: string[]): Entry {
  const values = [before, after]
    .flatMap((value) => (value === undefined ? [] : showValue(value, Infinity)))
    .join(" => ");
  const said = [...remarks, ...(widens ? ["widens access"] : [])].map((remark) => `(${remark})`);
  return {
    column: columns[key.split(".")[0]!] ?? (diff ? "Files" : "Settings"),
    tone: "notice",
    text: [`${signs[action]} ${key}`, values, ...said].filter(Boolean).join("  "),
    diff,
    profile,
    rank: widens ? "first" : undefined,
  };
}

export const consequence = (text: string, tone: Entry["tone"] = "notice"): Entry => ({ tone, text, rank: "last" });

export function ownFilesEntry(count: number): Entry[] {
  return count > 0
    ? [consequence(`changes ${plural(count, "file")} of hermes-fleet's own, which --verbose shows`)]
    : [];
}

export function reviewText(sheet: Sheet): string {
  const blocks = groupsOf(sheet).map(({ hosts, items }) =>
    hostBlock(headingOf(hosts), someOf(hosts), items.flatMap(entryLines)),
  );
  return [...blocks, ...notesText(sheet.notes), sheet.summary].join("\n");
}
