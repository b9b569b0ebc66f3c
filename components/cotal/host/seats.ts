// What a seat needs beyond its files and its service.
import { posix } from "node:path";
import { ownerOf, placesOf, scriptStep, whereNow, type Planning, type Step } from "../../../src/converge/index.js";
import { BrokenFileError, formatOf, type SharedFile } from "../../../src/formats/index.js";
import { canonical, sha256 } from "../../../src/hash.js";
import { sh } from "../../../src/shell.js";
import type { AppliedCotal, Seat } from "./items.js";
import { seatFolder, seatTemporary } from "./places.js";

type Applied = AppliedCotal["seats"];

export function planSeats(declared: Record<string, Seat> = {}, applied: Applied = {}, planning: Planning): Applied {
  const { plan, machine } = planning;
  for (const { adopts, service } of Object.values(declared)) if (service && adopts) planConfig(adopts, planning);

  const [now, before] = [adoptedBy(declared), adoptedBy(applied)];
  const gone = Object.keys(applied).filter((name) => !Object.hasOwn(declared, name));
  const leftovers = [
    ...gone.flatMap((name) => [seatFolder(machine, name), seatTemporary(machine, name)]),
    ...before.filter((folder) => !now.includes(folder)).flatMap(launchersFilesIn),
  ];
  plan.steps.tidy.push(...sweep(leftovers));
  plan.steps.undo.push(...sweep(now.filter((folder) => !before.includes(folder)).flatMap(launchersFilesIn)));
  return Object.fromEntries(Object.entries(declared).map(([name, { adopts }]) => [name, adopts ? { adopts } : {}]));
}

const adoptedBy = (seats: Applied): string[] => Object.values(seats).flatMap(({ adopts }) => adopts ?? []);

/** Cotal writes these anew at each launch. The profile may have been parked since. */
function launchersFilesIn(folder: string): string[] {
  return placesOf(folder).flatMap((place) => [`${place}/plugins/cotal`, `${place}/cotal-tools.json`]);
}

function sweep(paths: string[]): Step[] {
  return paths.length > 0
    ? [scriptStep("removing what Cotal's seats left", sh`for path in ${paths}; do remove_tree "$path"; done`)]
    : [];
}

/** Cotal's launcher looks for these patterns in the text, and does not parse it. */
export function launcherAccepts(config: string): boolean {
  return /^[ \t]*(enabled:.*\bcotal\b|- +cotal\s*$)/m.test(config) && /^[ \t]*cotal:\s*$/m.test(config);
}

/** Judges an adopted profile's config as the apply will leave it. */
function planConfig(folder: string, { plan, earlier, observed }: Planning): void {
  const path = posix.join(whereNow(folder, observed), "config.yaml");
  const found = observed.file(path)?.bytes;
  // A move may have given the write its new path already.
  const write = earlier.writes.findLast((one) => (one.readFrom ?? one.path) === path);
  const text = (write?.content ?? found ?? "").toString();
  const config = parse(path, text);
  if (!config) return;
  if (config.get("preloop.control") !== undefined) {
    const problem = `${path} is set up for Preloop, whose plugin a Cotal seat lacks, so its tools would run ungated.`;
    plan.refuse(problem, "give the seat a profile of its own.");
  }
  if (launcherAccepts(text)) return;

  const unquoted = text.replace(/^([ \t]*- +)(["'])cotal\2(?=\s*$)/gm, "$1cotal");
  const isRepaired =
    launcherAccepts(unquoted) && canonical(parse(path, unquoted)?.values()) === canonical(config.values());
  plan.changes.push({
    kind: "cotal",
    item: path,
    ...ownerOf(folder),
    action: "change",
    cause: "edited",
    observed: "written in a way that Cotal's launcher rejects",
  });
  if (!isRepaired) {
    const problem = `Cotal's launcher would reject ${path}: it needs a line "- cotal" in plugins.enabled, and a line "cotal:" in gateway.platforms.`;
    plan.refuse(problem, "write those two sections on the host as blocks, without { } or comments.");
    return;
  }
  plan.writes.push({
    path: `${folder}/config.yaml`,
    readFrom: path,
    content: unquoted,
    readAs: found && sha256(found),
  });
}

/** Undefined for a broken file, which is refused where its keys are planned. */
function parse(path: string, text: string): SharedFile | undefined {
  try {
    return formatOf(path).parse(Buffer.from(text));
  } catch (error) {
    if (error instanceof BrokenFileError) return undefined;
    throw error;
  }
}
