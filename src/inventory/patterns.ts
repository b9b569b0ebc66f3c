// `NAME`, `GLOB` and `@group`, as `--host` and stack files both use them.
import picomatch from "picomatch";
import { cached } from "../cache.js";

export function isGlob(pattern: string): boolean {
  return /[*?[{!(]/.test(pattern);
}

/** `a, box{1,2}` is two patterns: a comma inside braces belongs to its glob. */
export function splitPatterns(text: string): string[] {
  const parts = text.match(/(?:\{[^{}]*\}|[^,])+/g) ?? [];
  return parts.map((pattern) => pattern.trim()).filter((pattern) => pattern !== "");
}

/** Indexes the hosts once, and returns a function that finds those a pattern names. */
export function hostFinder<Host extends { name: string; groups: string[] }>(
  hosts: readonly Host[],
): (pattern: string) => Host[] {
  const index = new Map<string, Host[]>();
  for (const host of hosts) {
    for (const label of [host.name, ...host.groups.map((group) => `@${group}`)]) {
      cached(index, label, () => []).push(host);
    }
  }
  return (pattern) => {
    if (pattern.startsWith("@") || !isGlob(pattern)) return index.get(pattern) ?? [];
    const matches = picomatch(pattern);
    return hosts.filter(({ name }) => matches(name));
  };
}
