// What a command found, in the one shape that Markdown, JUnit and HTML are made from.
import type { AgentList } from "../operations/agents.js";
import { plural } from "../text.js";

/** `notice` is worth a look and fails nothing. `unknown` could not be seen. */
export type Tone = "good" | "notice" | "unknown" | "bad";

export interface Entry {
  /** Its column. An entry about the host as a whole has none. */
  column?: string;
  tone: Tone;
  text: string;
  /** Lines that start with `+`, `-`, a space or `@@`. */
  diff?: string;
  /** The profile that it is about. It is then grouped with other agents, as HOST/PROFILE. */
  profile?: string;
  /** Entries of one rank stay together, before or after those that have none. */
  rank?: "first" | "last";
}

export interface Row {
  host: string;
  verdict: string;
  tone: Tone;
  /** Whether a column with no entry was looked at. If not, nothing is claimed about it. */
  examined: boolean;
  entries: Entry[];
}

/** Something said about the whole fleet. */
export interface Note {
  heading: string;
  lines: string[];
}

export interface Sheet {
  title: string;
  summary: string;
  /** Columns that every host has. Others appear when some host has an entry in them. */
  columns: string[];
  /** What a cell's tone means here, where the usual words are too vague. */
  meanings?: Partial<Record<Tone, string>>;
  rows: Row[];
  agents?: AgentList;
  notes: Note[];
  /** Why the command could not run at all. */
  problem?: string;
}

export interface Group<Item> {
  hosts: string[];
  items: Item[];
}

const worstFirst: Tone[] = ["bad", "unknown", "notice", "good"];

export function byTone(a: { tone: Tone }, b: { tone: Tone }): number {
  return worstFirst.indexOf(a.tone) - worstFirst.indexOf(b.tone);
}

/** How many rows have each verdict, in order of first appearance. */
export function verdictsOf(rows: Pick<Row, "verdict" | "tone">[]): { verdict: string; tone: Tone; count: number }[] {
  return [...new Set(rows.map(({ verdict }) => verdict))].map((verdict) => {
    const alike = rows.filter((row) => row.verdict === verdict);
    return { verdict, tone: alike[0]!.tone, count: alike.length };
  });
}

/** Says each distinct item once, beside the hosts that have it. Groups with the most hosts come first. */
export function groupAlike<Item>(hosts: { host: string; items: Item[] }[]): Group<Item>[] {
  const byItem = new Map<string, { item: Item; hosts: Set<string> }>();
  for (const { host, items } of hosts) {
    for (const item of items) {
      const id = JSON.stringify(item);
      const alike = byItem.get(id) ?? { item, hosts: new Set() };
      byItem.set(id, alike);
      alike.hosts.add(host);
    }
  }
  const byHosts = new Map<string, Group<Item>>();
  for (const { item, hosts } of byItem.values()) {
    const id = JSON.stringify([...hosts]);
    const group = byHosts.get(id) ?? { hosts: [...hosts], items: [] };
    byHosts.set(id, group);
    group.items.push(item);
  }
  return [...byHosts.values()].sort((a, b) => b.hosts.length - a.hosts.length);
}

/** The entries that are not `good`, grouped by the hosts that share them. */
export function groupsOf({ rows }: Sheet): Group<Entry>[] {
  const groups: Group<Entry>[] = [];
  for (const rank of ranks) {
    const subjects = rows.flatMap(({ host, entries }) =>
      entries.flatMap(({ profile, ...entry }) =>
        entry.tone !== "good" && entry.rank === rank
          ? { host: profile ? `${host}/${profile}` : host, items: [entry] }
          : [],
      ),
    );
    for (const group of groupAlike(subjects)) {
      const last = groups.at(-1);
      if (last?.hosts.join() === group.hosts.join()) last.items.push(...group.items);
      else groups.push(group);
    }
  }
  return groups;
}

const ranks = ["first", undefined, "last"] as const;

/** One host's entries by rank, each with its profile in its text. */
export function entriesOf({ entries }: Pick<Row, "entries">): Entry[] {
  return ranks
    .flatMap((rank) => entries.filter((entry) => entry.rank === rank))
    .map((entry) => (entry.profile ? { ...entry, text: `${entry.text}  [profile ${entry.profile}]` } : entry));
}

/** "3 hosts", or "12 agents" where some are profiles. */
export function headingOf(subjects: string[]): string {
  return plural(subjects.length, subjects.some((one) => one.includes("/")) ? "agent" : "host");
}

/** "a, b, c and 47 more". */
export function someOf(names: string[], most = 5): string {
  return names.length <= most
    ? names.join(", ")
    : `${names.slice(0, most - 1).join(", ")} and ${names.length - most + 1} more`;
}

export function entryLines({ text, diff }: Entry): string[] {
  return [...text.split("\n"), ...(diff?.split("\n").map((line) => `    ${line}`) ?? [])];
}

export function notesText(notes: Note[]): string[] {
  return notes.flatMap(({ heading, lines }) => [`${heading}:`, ...lines.map((line) => `  ${line}`)]);
}
