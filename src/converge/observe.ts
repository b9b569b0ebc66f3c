import { randomUUID } from "node:crypto";
import { FleetError } from "../errors.js";
import { sh } from "../shell.js";
import type { Host } from "./host.js";

/** Something to read from a host: a file with its mode, or what a read-only script prints. */
export type Probe = { file: string } | { script: string };

export interface ObservedFile {
  bytes: Buffer;
  mode: string;
}

interface Reply {
  code: number;
  bytes: Buffer;
}

const largestFile = 4 * 1024 * 1024;
const absent = 100;

const readFile = (path: string): string =>
  sh`if [ -f ${path} ] || [ -c ${path} ]; then head -c ${largestFile + 1} ${path}; elif exists ${path}; then false; else (exit ${absent}); fi`;

const scriptOf = (probe: Probe): string => ("file" in probe ? readFile(probe.file) : probe.script);

/** What a host answered. Reading it touches nothing. */
export class Observed {
  private readonly replies = new Map<string, Reply>();
  private readonly modes = new Map<string, string>();

  /** Asks, in one round trip, whatever has not been asked yet. */
  async add(host: Host, probes: Probe[]): Promise<this> {
    const fresh = probes.filter((probe) => !this.replies.has(scriptOf(probe)));
    if (fresh.length === 0) return this;
    const paths = fresh.flatMap((probe) => ("file" in probe ? [probe.file] : []));
    const listModes = paths.length > 0 ? sh`list_modes ${paths}` : ":";
    const scripts = [...new Set(fresh.map(scriptOf)), listModes];

    // Random, so that nothing on the host can end a reply early.
    const boundary = randomUUID();
    const framed = scripts.map((script) => `{\n${script}\n} 2>/dev/null\nprintf '${boundary}%3d' "$?"`);
    const replies = split(await host.runForBytes("reading the host", framed.join("\n")), boundary);
    if (replies.length !== scripts.length) throw new FleetError("the host's answer was cut short.");

    scripts.forEach((script, index) => this.replies.set(script, replies[index]!));
    for (const [, mode, path] of this.output(listModes).matchAll(/^(\d+) (.*)$/gm)) this.modes.set(path!, mode!);
    return this;
  }

  /** Undefined when there is no such file. One that is there but cannot be read is an error, never an absence. */
  file(path: string): ObservedFile | undefined {
    const { code, bytes } = this.reply(readFile(path));
    if (code === absent) return undefined;
    if (code !== 0) {
      throw new FleetError(`${path} cannot be read as a file.`, "check its owner, its mode and what it links to.");
    }
    if (bytes.length > largestFile) throw new FleetError(`${path} is larger than the limit of 4 MB.`);
    return { bytes, mode: this.modes.get(path) ?? "unknown" };
  }

  output(script: string): string {
    return this.reply(script).bytes.toString();
  }

  succeeded(script: string): boolean {
    return this.reply(script).code === 0;
  }

  private reply(script: string): Reply {
    const reply = this.replies.get(script);
    if (!reply) throw new Error(`the host was never asked: ${script}`);
    return reply;
  }
}

export function observe(host: Host, probes: Probe[]): Promise<Observed> {
  return new Observed().add(host, probes);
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
