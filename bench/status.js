// `status` beside `drift`, on the same hosts.
// usage: scripts/bench status [HOSTS] [ROUNDS]
import { startLab } from "../test/lab/index.js";
import { fleet } from "./support/commands.js";
import { atMost, printTable, Samples } from "./support/measure.js";
import { workOn } from "./support/work.js";

const [hosts = 50, rounds = 5] = process.argv.slice(2).map(Number);
const lab = await startLab({ hosts });
const samples = new Samples(lab);
const project = workOn(lab);

try {
  await samples.take("First up", () => fleet(project, "up", "--yes"));
  await samples.interleave(rounds, {
    drift: () => fleet(project, "drift"),
    status: () => fleet(project, "status"),
    agents: () => fleet(project, "agents"),
  });
  samples.print(`${hosts} hosts, with three profiles each`);
  printTable("Target", [atMost("status, times the time of drift", samples.ratio("status", "drift"), 1.5)]);
} finally {
  project.remove();
  await lab.stop();
}
