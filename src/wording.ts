import { distance } from "fastest-levenshtein";

/** The known name that `typed` is most likely a typo of, if any is close. */
export function nearest(typed: string, known: Iterable<string>): string | undefined {
  const wanted = typed.toLowerCase();
  let best: string | undefined;
  let limit = Math.min(3, Math.max(1, Math.floor(wanted.length / 3))) + 1;
  for (const name of known) {
    if (Math.abs(name.length - wanted.length) >= limit) continue;
    const edits = typoCount(wanted, name.toLowerCase());
    if (edits < limit) [best, limit] = [name, edits];
  }
  return best;
}

/** The edit distance, except that two swapped letters count as one typo instead of two. */
function typoCount(a: string, b: string): number {
  const edits = distance(a, b);
  return edits === 2 && [...a].sort().join() === [...b].sort().join() ? 1 : edits;
}

/** The end of a sentence, `; did you mean "x"?`, or nothing when no name is close. */
export function didYouMean(typed: string, known: Iterable<string>): string {
  const name = nearest(typed, known);
  return name === undefined ? "" : `; did you mean "${name}"?`;
}

export function unknownKey(typed: string, known: string[]): string {
  return `unknown key${didYouMean(typed, known) || `; the keys here are ${listed(known, "and")}`}`;
}

export function listed(words: readonly string[], conjunction: "and" | "or"): string {
  return words.length < 2 ? words.join("") : `${words.slice(0, -1).join(", ")} ${conjunction} ${words.at(-1)}`;
}
