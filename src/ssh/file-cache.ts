import { readFileSync, statSync } from "node:fs";

/** Parses each file once, and again only if it changes. A file that cannot be read gives nothing, as in ssh. */
export function cachedByFile<T>(parse: (text: string) => T): (path: string) => T | undefined {
  const cache = new Map<string, { version: string; parsed: T }>();
  return (path) => {
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats) return undefined;
      const version = `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
      if (cache.get(path)?.version !== version) cache.set(path, { version, parsed: parse(readFileSync(path, "utf8")) });
      return cache.get(path)?.parsed;
    } catch {
      return undefined;
    }
  };
}
