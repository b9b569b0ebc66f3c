import { fingerprint, sha256 } from "../hash.js";
import { sh } from "../shell.js";
import type { Plan, Write } from "./plan.js";
import { hostScript, writeBytes } from "./scripts.js";

export type Swap = Pick<Plan, "scripts" | "moves" | "writes">;

export const editedMeanwhile = "edited meanwhile";

/** The one script between the old services and the new. The new files are ready before anything stops. */
export function swapScript(folder: string, { scripts, moves, writes }: Swap): string {
  const requireUnchanged = writes.flatMap(({ path, readAs, readFrom = path }) =>
    readAs === undefined ? [] : sh`unchanged ${readFrom} ${readAs ?? ""} || { echo ${editedMeanwhile}; exit; }`,
  );
  const append = (part: string, lines: readonly string[]): string =>
    sh`printf '%s\\n' ${[...lines]} >>${folder}/${part}`;
  return [
    hostScript("host/swap"),
    "set -e",
    ...requireSafe({ moves, writes }),
    ...prepare(folder, writes),
    ...requireUnchanged,
    // Appended, because a second attempt finds services that the first one stopped.
    append("undo-stop", scripts.undoStop),
    append("undo-start", scripts.undoStart),
    sh`flush ${folder}/undo-stop ${folder}/undo-start`,
    ...scripts.beforeStop,
    ...scripts.stop,
    ...scripts.afterStop,
    ...requireUnchanged,
    ...moves.map(({ from, to }) => sh`move_folder ${from} ${to}`),
    ...writes.flatMap(remember),
    "flush_originals",
    ...writes.map(put),
    sh`/bin/sh ${folder}/undrain`,
    ...scripts.start,
  ].join("\n");
}

/** Fails before anything has stopped. Each path is judged again when it is used. */
function requireSafe({ moves, writes }: Pick<Swap, "moves" | "writes">): string[] {
  const placeOf = ({ path, readFrom = path }: Write): string => readFrom;
  return [
    ...moves.map(({ from, to }) => sh`require_place ${from}\nrequire_place ${to}`),
    ...writes.map((write) => sh`require_file ${placeOf(write)} ${write.readAs === undefined ? [] : "find_real"}`),
    ...inBatches(writes).map((batch) => sh`require_small ${batch.map(placeOf)}`),
  ];
}

/** Each command takes all its files at once, since starting it costs more than its work. */
function prepare(folder: string, writes: readonly Write[]): string[] {
  const slotOf = ({ path }: Write): string => `${folder}/originals/${fingerprint(path)}`;
  const fileOf = (write: Write): string => `${slotOf(write)}/new`;
  const modeOf = ({ mode = "600" }: Write): string => mode;
  const files = writes.filter(({ content }) => content !== undefined);
  return [
    ...inBatches(writes).map((batch) => sh`mkdir -p ${batch.map(slotOf)}\nrm -f ${batch.map(fileOf)}`),
    ...writes.flatMap((write) => (write.link === undefined ? [] : sh`ln -s ${write.link} ${fileOf(write)}`)),
    ...files.map((write) => writeBytes(fileOf(write), write.content!)),
    ...[...new Set(files.map(modeOf))].flatMap((mode) =>
      inBatches(files.filter((write) => modeOf(write) === mode)).map((batch) => sh`chmod ${mode} ${batch.map(fileOf)}`),
    ),
  ];
}

/** Well within any system's limit on arguments. */
function inBatches(writes: readonly Write[], size = 200): Write[][] {
  return Array.from({ length: Math.ceil(writes.length / size) }, (_, index) =>
    writes.slice(index * size, (index + 1) * size),
  );
}

function remember({ path, readAs, keepCopy }: Write): string[] {
  const verb = readAs === undefined ? "remember" : "remember_shared";
  return [sh`${verb} ${fingerprint(path)} ${path}`, ...(keepCopy ? [sh`keep_copy ${path}`] : [])];
}

function put({ path, content, readAs }: Write): string {
  const isShared = readAs !== undefined && content !== undefined;
  return sh`put ${fingerprint(path)} ${isShared ? sha256(content) : ""}`;
}
