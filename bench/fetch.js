// Fetching a large archive from a host, beside `ssh cat`.
// usage: scripts/bench fetch [MEGABYTES] [ROUNDS]
import { rmSync } from "node:fs";
import { join } from "node:path";
import { output, startLab } from "../test/lab/index.js";
import { Project } from "../test/support/project.js";
import { node, run } from "./support/commands.js";
import { atMost, printTable, Samples } from "./support/measure.js";
import { peakMemoryOf } from "./support/usage.js";

const [megabytes = 1024, rounds = 3] = process.argv.slice(2).map(Number);
const lab = await startLab({ hosts: 1 });
const samples = new Samples(lab);
const scratch = new Project();
const copy = join(scratch.root, "copy");
const program = join(import.meta.dirname, "contenders/fetch.js");

try {
  const made = await output(lab.hosts[0].run(`head -c ${megabytes}M /dev/urandom | tee large.zip | sha256sum`));
  const fetch = (...flags) =>
    peakMemoryOf(lab, () => node(scratch, program, lab.sshConfig, made.slice(0, 64), copy, ...flags));
  const contenders = {
    // Flushed, as a fetched copy is.
    "ssh cat": () => run(scratch, "sh", "-c", 'ssh -F "$0" h1 cat large.zip >"$1" && sync "$1"', lab.sshConfig, copy),
    fetch: () => fetch(),
  };
  for (let round = 0; round < rounds; round++) {
    for (const [name, work] of Object.entries(contenders)) {
      await samples.take(name, work);
      rmSync(copy);
    }
  }
  await samples.take("fetch, encrypted", () => fetch("encrypted"));

  samples.print(`Fetching ${megabytes} MB`);
  printTable("Targets", [
    atMost("fetch, times ssh cat", samples.ratio("fetch", "ssh cat"), 1.5),
    // `ssh cat` encrypts no file, so an encrypted fetch is held to the memory limit alone.
    ...["fetch", "fetch, encrypted"].map((name) =>
      atMost(`Peak memory of ${name}, MB`, samples.peakMegabytes(name), 200),
    ),
  ]);
} finally {
  scratch.remove();
  await lab.stop();
}
