// `stop --no-drain` beside `drift`, which only reads the same hosts.
// usage: scripts/bench stop [HOSTS] [ROUNDS]
import assert from "node:assert/strict";
import { startLab } from "../test/lab/index.js";
import { drift, fleet } from "./support/commands.js";
import { Samples } from "./support/measure.js";
import { survey, workOn } from "./support/work.js";

const [hosts = 50, rounds = 3] = process.argv.slice(2).map(Number);
const lab = await startLab({ hosts });
const samples = new Samples(lab);
const project = workOn(lab);

try {
  await fleet(project, "up", "--yes");
  for (let round = 0; round < rounds; round++) {
    if (round > 0) await fleet(project, "start");
    await samples.take("drift", () => drift(project));
    await samples.take("stop --no-drain", () => fleet(project, "stop", "--no-drain", "--yes"));
    assert.doesNotMatch((await survey(lab)).holdings.join(), /ActiveState=(active|\w+ing)/);
  }

  samples.print(`Stopping ${hosts} hosts`);
} finally {
  project.remove();
  await lab.stop();
}
