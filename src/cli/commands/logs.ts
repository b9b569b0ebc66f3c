import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { targetsOf } from "../../../components/declare.js";
import { FleetError } from "../../errors.js";
import { byTime, formatLine, labelOf, type LogLine } from "../../operations/logs/read.js";
import { sourcesOf } from "../../operations/logs/sources.js";
import { LogWatch } from "../../operations/logs/watch.js";
import { printable } from "../../report/changes.js";
import type { Options, Report } from "../run.js";
import { selectForRescue } from "../selection.js";

type LogOptions = Options & { follow?: boolean; lines: number; profile?: string };

const pollMs = 1000;
const reconnectMs = 5000;
/** How long the hosts that answer wait for one that does not, so that the first screen is in order. */
const firstScreenMs = 5000;

export async function run(options: LogOptions): Promise<Report> {
  const selection = selectForRescue(options);
  const watches = targetsOf(selection)
    .map((target) => new LogWatch(target, sourcesOf(target, options.profile), selection.inventory.root))
    .filter(({ sources }) => sources.length > 0);
  if (options.profile && watches.length === 0) {
    const problem = `None of these hosts has a profile named ${options.profile}.`;
    throw new FleetError(problem, "give `default`, or a name from `profiles` in the inventory.");
  }
  const labels = watches.flatMap(({ target, sources }) =>
    sources.map(({ profile, kind }) => labelOf({ host: target.name, profile, source: kind })),
  );
  const width = Math.max(0, ...labels.map(({ length }) => length));
  const format = (line: LogLine): string => formatLine(line, width);
  if (options.follow) return follow(watches, options, options.json ? (line) => JSON.stringify(jsonOf(line)) : format);

  const read = (watch: LogWatch): Promise<LogLine[]> => watch.next(options.lines).finally(() => watch.close());
  const lines = byTime((await pLimit(options.parallel).map(watches, read)).flat());
  const failing = watches.filter(({ problem }) => problem);
  for (const watch of failing) tell(watch, watch.problem!);
  if (lines.length + failing.length === 0) console.error("Nothing has been logged yet.");
  return {
    exitCode: failing.every(({ isAway }) => isAway) ? 0 : 1,
    text: lines.map(format).join("\n"),
    json: { hosts: watches.map(({ target, problem }) => ({ host: target.name, problem })), lines: lines.map(jsonOf) },
  };
}

/** Ends only with the process. No command stays running on a host, so there is nothing to clean up. */
async function follow(watches: LogWatch[], options: LogOptions, format: (line: LogLine) => string): Promise<never> {
  const inTurn = pLimit(options.parallel);
  const arrived: LogLine[][] = [];
  async function poll(watch: LogWatch): Promise<void> {
    const before = watch.problem;
    arrived.push(await inTurn(() => watch.next(options.lines)));
    if (watch.problem !== before) tell(watch, watch.problem ?? "reading its logs again");
    setTimeout(() => void poll(watch), watch.isConnected ? pollMs : reconnectMs);
  }
  // A reader such as `head` has left.
  process.stdout.once("error", () => process.exit());
  await Promise.race([Promise.all(watches.map(poll)), sleep(firstScreenMs)]);
  for (;;) {
    for (const line of byTime(arrived.splice(0).flat())) console.log(printable(format(line)));
    await sleep(pollMs);
  }
}

function tell({ target }: LogWatch, news: string): void {
  console.error(printable(`${target.name}: ${news}`));
}

function jsonOf(line: LogLine): object {
  return { ...line, time: new Date(line.time).toISOString() };
}
