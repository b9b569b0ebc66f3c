// The three ways in which a host stamps its log lines.
import * as z from "zod";

export interface Stamped {
  /** In milliseconds since 1970. */
  time: number;
  text: string;
}

/** Hermes writes the host's local time, with no zone. A Mac's launcher writes UTC. */
const stamp = /^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(?:,(\d{3})|Z) /;

/** A line with no stamp, as in a traceback, takes that of its neighbour. `zone` is as `date +%z` prints it. */
export function parseFile(lines: string[], zone: string, otherwise: number): Stamped[] {
  const offset = zone.replace(/\d\d$/, ":$&");
  const parsed = lines.map((line) => {
    const [head = "", day, clock, milliseconds] = stamp.exec(line) ?? [];
    const time = Date.parse(`${day}T${clock}${milliseconds ? `.${milliseconds}${offset}` : "Z"}`);
    return head && time ? { time, text: line.slice(head.length) } : { text: line };
  });
  let latest = parsed.find(({ time }) => time)?.time ?? otherwise;
  return parsed.map(({ time, text }) => ({ time: (latest = time ?? latest), text }));
}

const journalEntry = z.object({
  __CURSOR: z.string(),
  __REALTIME_TIMESTAMP: z.coerce.number(),
  // A message with a control character comes as bytes.
  MESSAGE: z.union([z.string(), z.array(z.number()).transform((bytes) => Buffer.from(bytes).toString())]).catch(""),
});

export function parseJournal(output: string): (Stamped & { cursor: string })[] {
  return output
    .split("\n")
    .filter(Boolean)
    .map((line) => journalEntry.parse(JSON.parse(line)))
    .map((entry) => ({
      time: Math.floor(entry.__REALTIME_TIMESTAMP / 1000),
      text: entry.MESSAGE,
      cursor: entry.__CURSOR,
    }));
}

const burstMs = 5;

/** Lines that were written together are redacted together, since a private key takes several. */
export function redactBursts(lines: Stamped[], redact: (text: string) => string): Stamped[] {
  const bursts: Stamped[] = [];
  for (const { time, text } of lines) {
    const last = bursts.at(-1);
    if (last && Math.abs(time - last.time) < burstMs) last.text += `\n${text}`;
    else bursts.push({ time, text });
  }
  return bursts.flatMap(({ time, text }) =>
    redact(text)
      .split("\n")
      .map((line) => ({ time, text: line.replace(/\r$/, "") })),
  );
}
