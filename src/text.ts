/** "3 clean, 1 drifted": how many items have each status, in order of first appearance. */
export function tally(statuses: string[]): string {
  const counts = new Map<string, number>();
  for (const status of statuses) counts.set(status, (counts.get(status) ?? 0) + 1);
  return [...counts].map(([status, count]) => `${count} ${status}`).join(", ") || "no hosts";
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** A host's heading, with its details indented below it. */
export function hostBlock(host: string, verdict: string, details: (string | undefined)[] = []): string {
  const lines = details.flatMap((detail) => detail?.split("\n") ?? []);
  return [`${host}: ${verdict}`, ...lines.map((line) => `  ${line}`)].join("\n");
}
