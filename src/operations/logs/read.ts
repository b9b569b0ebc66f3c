import { observe, type Host } from "../../converge/index.js";
import { defaultProfile } from "../../hermes/profile-folders.js";
import { sh } from "../../shell.js";
import { inspect } from "../inspect.js";
import { redactBursts, type Stamped } from "./parse.js";
import type { Source } from "./sources.js";

/** Its text is redacted. */
export interface LogLine extends Stamped {
  host: string;
  profile: string;
  source: Source["kind"];
}

export interface Reading {
  lines: LogLine[];
  /** The sources that could not be read. */
  unread: string[];
}

/** What the files that have secrets were like when each host's redactor last learnt from them. */
const keySums = new WeakMap<Host, string>();

/** Whatever the sources have not given yet. `count` limits a source's first reading. */
export async function readLogs(host: Host, sources: Source[], count: number): Promise<Reading> {
  const scripts = sources.map((source) => source.script(count));
  // Last, so that a secret which changed before a line was written is seen to have changed.
  const sumKeys = sh`for file in ${Object.keys(host.target.keys ?? {})}; do read_small "$file"; done | cksum`;
  const probes = [...scripts, sumKeys].map((script) => ({ script }));
  let observed = await observe(host, probes);
  // A log may have rotated while it was being read.
  if (!scripts.every((script) => observed.succeeded(script))) observed = await observe(host, probes);
  const sum = observed.output(sumKeys);
  // After the first reading too, since a secret may have been added after the host was reached.
  if (sum !== keySums.get(host)) await inspect(host);
  keySums.set(host, sum);

  const lines = sources.flatMap((source, index): LogLine[] => {
    if (!observed.succeeded(scripts[index]!)) return [];
    const label = { host: host.target.name, profile: source.profile, source: source.kind };
    const taken = source.take(observed.output(scripts[index]!));
    return redactBursts(taken, (text) => host.redactor.text(text)).map((line) => ({ ...label, ...line }));
  });
  const unread = sources.filter((_, index) => !observed.succeeded(scripts[index]!)).map(({ name }) => name);
  return { lines: byTime(withoutEchoes(lines)), unread };
}

/** Hermes prints each warning as well as logging it. A launcher's stamp has whole seconds only. */
function withoutEchoes(lines: LogLine[]): LogLine[] {
  const keyOf = ({ text, time }: LogLine, later = 0): string => `${Math.floor(time / 1000) + later} ${text}`;
  const logged = lines.filter(({ source }) => source === "agent");
  const known = new Set(logged.flatMap((line) => [keyOf(line), keyOf(line, 1)]));
  return lines.filter((line) => line.source === "agent" || !known.has(keyOf(line)));
}

export function byTime(lines: LogLine[]): LogLine[] {
  return lines.toSorted((a, b) => a.time - b.time);
}

export function labelOf({ host, profile, source }: Pick<LogLine, "host" | "profile" | "source">): string {
  return `${host}${profile === defaultProfile ? "" : `/${profile}`}${source === "service" ? " service" : ""}`;
}

export function formatLine(line: LogLine, labelWidth = 0): string {
  return `${new Date(line.time).toISOString()} ${labelOf(line).padEnd(labelWidth)} | ${line.text}`;
}
