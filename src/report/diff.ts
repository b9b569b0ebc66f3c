import { shortNameOf } from "../converge/declaration.js";
import type { HostDiff, Review } from "../operations/review/compare.js";
import type { Difference } from "../operations/review/differences.js";
import { tally } from "../text.js";
import { changeLines } from "./changes.js";
import { columnOf, usualColumns } from "./columns.js";
import { consequence, entryOfEdit, ownFilesEntry } from "./review.js";
import { someOf, type Entry, type Note, type Row, type Sheet } from "./sheet.js";

const wholeHost: Partial<Record<HostDiff["status"], string>> = {
  added: "+ joins the fleet",
  removed: "- leaves the fleet: its services stop and our secrets go; the agent's data stays",
};

export function diffSheet(review: Review, verbose = false): Sheet {
  const { base, hosts } = review;
  return {
    title: `hermes-fleet diff against ${base.commit.slice(0, 12)}`,
    summary: tally(hosts.map(({ status }) => status).sort()),
    columns: usualColumns,
    meanings: { good: "no difference", notice: "changes" },
    rows: hosts.map((host) => rowOf(host, verbose)),
    notes: [...toolkitNote(review), ...restartNote(review)],
  };
}

function rowOf({ host, status, edits, changes, restarts, stops }: HostDiff, verbose: boolean): Row {
  const whole = wholeHost[status];
  const ownFiles = changes
    .filter(({ kind, isSupplied }) => (kind === "file" && !isSupplied) || kind === "service")
    .map(({ item }) => item);
  return {
    host,
    verdict: status,
    tone: status === "unchanged" ? "good" : "notice",
    examined: !whole,
    entries: [
      ...(whole ? [{ tone: "notice", text: whole } as const] : []),
      ...edits.map((edit) => entryOfEdit(edit)),
      ...(whole ? [] : stops).map((name) => consequence(`stops ${name}`)),
      ...restarts.map((name) => consequence(`restarts ${name}`, "good")),
      ...(verbose || edits.length === 0 ? changes.map(entryOf) : ownFilesEntry(new Set(ownFiles).size)),
    ],
  };
}

function entryOf(difference: Difference): Entry {
  const { before, after, diff } = difference;
  const [text = ""] = changeLines({ ...difference, cause: "pending", observed: before, declared: after });
  return { column: columnOf(difference), tone: "notice", text, diff, rank: "last" };
}

function toolkitNote({ toolkit }: Review): Note[] {
  if (!toolkit) return [];
  const lines = [
    `hermes-fleet ${toolkit.before ?? "(none)"} => ${toolkit.after ?? "(none)"}`,
    "One toolkit rendered both sides. For what its own templates change, run: hermes-fleet preview",
  ];
  return [{ heading: "Toolkit", lines }];
}

function restartNote({ hosts, order }: Review): Note[] {
  if (order.length === 0) {
    const changes = hosts.some(({ status }) => status === "changed");
    return changes ? [{ heading: "Restarts", lines: ["none"] }] : [];
  }
  const restarts = new Map(hosts.map(({ host, restarts }) => [host, restarts.map(shortNameOf)]));
  const lines = order.map(({ name, hosts }, index) => {
    const services = [...new Set(hosts.flatMap((host) => restarts.get(host) ?? []))];
    const where = services.map((service) => {
      const on = hosts.filter((host) => restarts.get(host)?.includes(service));
      return `${service} on ${someOf(on)}`;
    });
    return `${index + 1}. ${name}: ${where.join("; ")}`;
  });
  return [{ heading: "Restarts, in order", lines }];
}
