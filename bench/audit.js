// What judging a host's real settings costs: `drift` beside that of an earlier build, and `audit` beside both.
// usage: scripts/bench audit [HOSTS] [ROUNDS] [EARLIER_CHECKOUT]
// The earlier checkout must be built. It gets hosts of its own, since it may not read this build's manifests.
import { rmSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { startLab } from "../test/lab/index.js";
import { checkout } from "../test/support/project.js";
import { node } from "./support/commands.js";
import { atMost, printTable, Samples } from "./support/measure.js";
import { workOn } from "./support/work.js";

const [hosts = 50, rounds = 9] = process.argv.slice(2, 4).map(Number);
const earlier = process.argv[4] && resolve(process.argv[4]);
const lab = await startLab({ hosts: earlier ? 2 * hosts : hosts });
const samples = new Samples(lab);
const projects = [];

/** Applies some hosts with one build, and returns a way to run its commands there. */
async function applied(build, ownHosts) {
  const project = workOn({ hosts: ownHosts, sshConfig: lab.sshConfig });
  projects.push(project);
  rmSync(join(project.root, "node_modules/hermes-fleet"));
  symlinkSync(build, join(project.root, "node_modules/hermes-fleet"));
  const fleet = (...args) => node(project, join(build, "bin/hermes-fleet.js"), ...args);
  await fleet("up", "--yes");
  return fleet;
}

try {
  const now = await applied(checkout, lab.hosts.slice(0, hosts));
  const before = earlier && (await applied(earlier, lab.hosts.slice(hosts)));
  await samples.interleave(rounds, {
    ...(before && { "Earlier drift": () => before("drift") }),
    drift: () => now("drift"),
    audit: () => now("audit"),
  });
  samples.print(`${hosts} hosts`);
  if (before)
    printTable("Targets", [atMost("drift, to the earlier one", samples.ratio("drift", "Earlier drift"), 1.1)]);
} finally {
  for (const project of projects) project.remove();
  await lab.stop();
}
