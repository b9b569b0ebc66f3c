import { randomUUID } from "node:crypto";
import { FleetError } from "../errors.js";
import { sh } from "../shell.js";
import { largestFile } from "./limits.js";

/** Something to read from a host: a file with its mode, or what a read-only script prints. */
export type Probe = { file: string } | { script: string };

export interface Reader {
  runForBytes(doing: string, script: string, options: { keepsShell: boolean }): Promise<Buffer>;
}

export interface ObservedFile {
  bytes: Buffer;
  mode: string;
}

interface Reply {
  code: number;
  bytes: Buffer;
}

const absent = 100;
const outOfBounds = 2;

/** Prints each path's code, and leaves those that can be read in `"$@"`. */
const sortFiles = (paths: string[]): string => sh`
  set --
  for file in ${paths}; do
    if ! exists "$file"; then echo ${absent}
    elif is_readable "$file" || [ "$file" -ef /dev/null ]; then set -- "$@" "$file"; echo 0
    elif [ -e "$file" ] && ! may_follow "$file"; then echo ${outOfBounds}
    else echo 1; fi
  done`;
// With a first file, there are always headings.
const readTogether = sh`head -c ${largestFile + 1} /dev/null "$@"`;
const listModes = 'list_modes /dev/null "$@"';

/** What a host answered. Reading it touches nothing. */
export class Observed {
  private readonly replies = new Map<string, Reply>();
  private readonly files = new Map<string, Reply>();
  private readonly modes = new Map<string, string>();

  /** Asks, in one round trip, whatever has not been asked yet. */
  async add(host: Reader, probes: Probe[]): Promise<this> {
    const fresh = (names: string[], known: Map<string, Reply>): string[] =>
      [...new Set(names)].filter((name) => !known.has(name));
    const wantedFiles = probes.flatMap((probe) => ("file" in probe ? [probe.file] : []));
    const wantedScripts = probes.flatMap((probe) => ("script" in probe ? [probe.script] : []));
    const paths = fresh(wantedFiles, this.files);
    const scripts = fresh(wantedScripts, this.replies);
    if (paths.length + scripts.length === 0) return this;

    const forFiles = paths.length > 0 ? [sortFiles(paths), readTogether, listModes] : [];
    const replies = await ask(host, [...scripts, ...forFiles]);
    scripts.forEach((script, index) => this.replies.set(script, replies[index]!));
    if (paths.length > 0) await this.addFiles(host, paths, replies.slice(scripts.length));
    return this;
  }

  private async addFiles(host: Reader, paths: string[], [sorted, together, modes]: Reply[]): Promise<void> {
    const codes = sorted!.bytes.toString().split("\n").map(Number);
    const present = paths.filter((_, index) => codes[index] === 0);
    const readEach = present.map((path) => sh`head -c ${largestFile + 1} ${path}`);
    const contents = splitAtHeadings(together!, present) ?? (await ask(host, readEach));
    paths.forEach((path, index) => this.files.set(path, { code: codes[index]!, bytes: Buffer.alloc(0) }));
    present.forEach((path, index) => this.files.set(path, contents[index]!));
    for (const [, mode, path] of modes!.bytes.toString().matchAll(/^(\d+) (.*)$/gm)) this.modes.set(path!, mode!);
  }

  /** Undefined when there is no such file. One that is there but cannot be read is an error, never an absence. */
  file(path: string): ObservedFile | undefined {
    const file = this.fileOrProblem(path);
    if (file instanceof FleetError) throw file;
    return file;
  }

  /** For a file whose damage must not stop the command. */
  fileOrProblem(path: string): ObservedFile | FleetError | undefined {
    const { code, bytes } = replyIn(this.files, path);
    if (code === absent) return undefined;
    if (code === outOfBounds) {
      return new FleetError(
        `${path} leads through a link to where the agent may not write, so it is not read.`,
        "remove that link. If it is your own, and the agent has a strict sandbox, list its target in sandbox.write.",
      );
    }
    if (code !== 0) {
      return new FleetError(
        `${path} cannot be read as a file.`,
        "check its type, its owner, its mode and what it links to.",
      );
    }
    if (bytes.length > largestFile) return new FleetError(`${path} is larger than the limit of 4 MB.`);
    return { bytes, mode: this.modes.get(path) ?? "unknown" };
  }

  output(script: string): string {
    return replyIn(this.replies, script).bytes.toString();
  }

  succeeded(script: string): boolean {
    return replyIn(this.replies, script).code === 0;
  }
}

export function observe(host: Reader, probes: Probe[]): Promise<Observed> {
  return new Observed().add(host, probes);
}

function replyIn(replies: Map<string, Reply>, question: string): Reply {
  const reply = replies.get(question);
  if (!reply) throw new Error(`the host was never asked: ${question}`);
  return reply;
}

async function ask(host: Reader, scripts: string[]): Promise<Reply[]> {
  // Random, so that nothing on the host can end a reply early.
  const boundary = randomUUID();
  const framed = scripts.map((script) => `{\n${script}\n} 2>/dev/null\nprintf '${boundary}%3d' "$?"`);
  // `dd` joins the many small writes, each of which would be a packet. It ends only when nothing more can write.
  const script = `{\n${framed.join("\n")}\n} | dd ibs=65536 obs=65536 2>/dev/null`;
  const replies = split(await host.runForBytes("reading the host", script, { keepsShell: true }), boundary);
  if (replies.length !== scripts.length) throw new FleetError("the host's answer was cut short.");
  return replies;
}

/**
 * One `head` reads all the files, because a process for each would cost more than the reading. Its answer counts only
 * if every file was read, and none holds text that passes for a heading.
 */
function splitAtHeadings({ code, bytes }: Reply, paths: string[]): Reply[] | undefined {
  const headings = paths.map((path) => Buffer.from(`\n==> ${path} <==\n`));
  const starts = headings.map((heading) => bytes.indexOf(heading));
  const isClear = headings.every(
    (heading, index) => starts[index]! >= 0 && bytes.lastIndexOf(heading) === starts[index],
  );
  if (code !== 0 || !isClear) return undefined;
  return headings.map(({ length }, index) => ({
    code,
    bytes: bytes.subarray(starts[index]! + length, starts[index + 1]),
  }));
}

function split(output: Buffer, boundary: string): Reply[] {
  const replies: Reply[] = [];
  for (let start = 0, end; (end = output.indexOf(boundary, start)) >= 0;) {
    const codeAt = end + boundary.length;
    replies.push({ bytes: output.subarray(start, end), code: Number(output.toString("ascii", codeAt, codeAt + 3)) });
    start = codeAt + 3;
  }
  return replies;
}
