import { fingerprint, sha256 } from "../hash.js";
import { quote, sh } from "../shell.js";
import type { Plan, Write } from "./plan.js";
import { hostScript, writeBytes } from "./scripts.js";

export type Swap = Pick<Plan, "scripts" | "moves" | "writes">;

export const editedMeanwhile = "edited meanwhile";

/** The one script between the old services and the new. The new files are ready before anything stops. */
export function swapScript(folder: string, { scripts, moves, writes }: Swap): string {
  const requireUnchanged = writes.flatMap(({ path, readAs, readFrom = path }) =>
    readAs === undefined ? [] : sh`unchanged ${readFrom} ${readAs ?? ""} || { echo ${editedMeanwhile}; exit; }`,
  );
  const append = (part: string, lines: string[]): string => sh`printf '%s\\n' ${lines} >>${folder}/${part}`;
  return [
    hostScript("swap"),
    "set -e",
    // Said before looking, so that the guard either sees this process and waits for it, or has already won.
    sh`echo $$ >${folder}/swapping`,
    "require_armed",
    ...writes.flatMap((write) => prepare(folder, write)),
    ...requireUnchanged,
    // Appended, because a second attempt finds services that the first one stopped.
    append("undo-stop", scripts.undoStop),
    append("undo-start", scripts.undoStart),
    sh`flush ${folder}/undo-stop ${folder}/undo-start`,
    ...scripts.stop,
    ...requireUnchanged,
    ...moves.map(({ from, to }) => sh`move_folder ${from} ${to}`),
    ...writes.flatMap(remember),
    "flush_originals",
    ...writes.map(put),
    sh`/bin/sh ${folder}/undrain`,
    ...scripts.start,
  ].join("\n");
}

function prepare(folder: string, { path, content, mode = "600", link }: Write): string[] {
  const slot = `${folder}/originals/${fingerprint(path)}`;
  const file = `${slot}/new`;
  const lines = [sh`mkdir -p ${slot} && rm -f ${file}`];
  if (link !== undefined) lines.push(sh`ln -s ${link} ${file}`);
  if (content !== undefined) lines.push(writeBytes(file, content), sh`chmod ${mode} ${file}`);
  return lines;
}

function remember({ path, readAs, keepCopy }: Write): string[] {
  const target = readAs === undefined ? quote(path) : sh`"$(real_file ${path})"`;
  return [`remember ${fingerprint(path)} ${target}`, ...(keepCopy ? [sh`keep_copy ${path}`] : [])];
}

function put({ path, content, readAs }: Write): string {
  const isShared = readAs !== undefined && content !== undefined;
  return sh`put ${fingerprint(path)} ${isShared ? sha256(content) : ""}`;
}
