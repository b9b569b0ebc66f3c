// The file of `--notify-on-change`: what the operator was last told, for each command and choice of hosts.
import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import { FleetError } from "../errors.js";
import { fingerprint } from "../hash.js";
import { parseJson } from "../json.js";

/** What is wrong with each host, in words that stay the same while the fault does. Undefined for one that is away. */
export type Problems = Map<string, readonly string[] | undefined>;

const toldSchema = z.object({
  /** A hash of the problems of each host that had any. */
  hosts: z.record(z.string(), z.string()),
  /** A notification was due, and is not known to have arrived. */
  isUndelivered: z.boolean().optional(),
});
export type Told = z.infer<typeof toldSchema>;

const fileSchema = z.object({ version: z.literal(1), runs: z.record(z.string(), toldSchema) });
const largestFile = 16 * 1024 ** 2;

/** What to remember once the operator has been told. Undefined if there is nothing to tell. */
export function newsSince(told: Told, problems: Problems): Told | undefined {
  const before = new Map(Object.entries(told.hosts));
  const now = [...problems].flatMap(([host, found]): [string, string][] => {
    // A laptop that leaves with a fault has not recovered.
    const hash = found ? found.length > 0 && fingerprint([...new Set(found)].sort()) : before.get(host);
    return hash ? [[host, hash]] : [];
  });
  const isSame = now.length === before.size && now.every(([host, hash]) => before.get(host) === hash);
  return isSame && !told.isUndelivered ? undefined : { hosts: Object.fromEntries(now) };
}

function readRuns(path: string): Record<string, Told> {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found || (found.isFile() && found.size === 0)) return {};
  const file = found.isFile() && found.size <= largestFile && parseJson(fileSchema, readFileSync(path, "utf8"));
  if (!file) throw new FleetError("it is not a state file of this version of hermes-fleet, so it was left alone");
  return file.runs;
}

export function readTold(path: string, run: string): Told {
  return readRuns(path)[run] ?? { hosts: {} };
}

export function writeTold(path: string, run: string, told: Told): void {
  const text = `${JSON.stringify({ version: 1, runs: { ...readRuns(path), [run]: told } }, null, 2)}\n`;
  const temporary = `${path}.${randomUUID()}`;
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(temporary, text, { flag: "wx", flush: true });
    renameSync(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}
