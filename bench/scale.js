// Ten times the hosts in one stack, against a tenth of them.
// usage: scripts/bench scale [HOSTS] [ROUNDS]
import { cpSync } from "node:fs";
import { join } from "node:path";
import { startLab } from "../test/lab/index.js";
import { drift, fleet, noOpUp } from "./support/commands.js";
import { atMost, printTable, Samples } from "./support/measure.js";
import { setTurns, workOn } from "./support/work.js";

const [many = 250, rounds = 3] = process.argv.slice(2).map(Number);
const few = Math.ceil(many / 10);
const lab = await startLab({ hosts: many });
const samples = new Samples(lab);
const projects = { [few]: workOn({ ...lab, hosts: lab.hosts.slice(0, few) }), [many]: workOn(lab) };

const atBothSizes = (name, work) =>
  Object.fromEntries([few, many].map((size) => [`${name}, ${size} hosts`, () => work(projects[size])]));
const growth = (name) => samples.ratio(`${name}, ${many} hosts`, `${name}, ${few} hosts`);

let turns = 50;
function changeOneHost(project) {
  setTurns(project, ++turns, project.inventory.hosts.h1);
  return fleet(project, "up", "--yes", "--host", "h1");
}

try {
  await samples.take(`First up, ${few} hosts`, () => fleet(projects[few], "up", "--yes"));
  // With one history, both projects own the hosts that they share.
  for (const folder of ["state", "stacks"]) {
    cpSync(join(projects[few].root, folder), join(projects[many].root, folder), { recursive: true });
  }
  await samples.take(`First up, ${many - few} more hosts`, () => fleet(projects[many], "up", "--yes"));
  await samples.interleave(rounds, { ...atBothSizes("drift", drift), ...atBothSizes("No-op pulumi up", noOpUp) });
  await samples.interleave(rounds, atBothSizes("up --host ONE", changeOneHost));

  samples.print(`${many} hosts against ${few}. First runs install the tiny stand-in for Hermes.`);
  printTable("Targets", [
    atMost("drift, times the time", growth("drift"), 11),
    atMost("No-op pulumi up, times the time", growth("No-op pulumi up"), 11),
    atMost("up --host ONE, times the time", growth("up --host ONE"), 1.5),
    atMost(`Peak memory of drift on ${many} hosts, MB`, samples.peakMegabytes(`drift, ${many} hosts`), 300),
  ]);
} finally {
  for (const project of Object.values(projects)) project.remove();
  await lab.stop();
}
