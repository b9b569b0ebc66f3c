// `stop --no-drain` beside the floor and one gateway's own exit.
// usage: scripts/bench stop [HOSTS] [ROUNDS]
import assert from "node:assert/strict";
import { output, startLab } from "../test/lab/index.js";
import { fleet, floor } from "./support/commands.js";
import { atMost, printTable, Samples } from "./support/measure.js";
import { runningUnits, survey, workOn } from "./support/work.js";

const [hosts = 50, rounds = 3] = process.argv.slice(2).map(Number);
const lab = await startLab({ hosts });
const samples = new Samples(lab);
const project = workOn(lab);

/** By the host's own clock, so that no connection is counted. */
async function oneExit() {
  const script = `start=$(date +%s%N); systemctl --user stop ${runningUnits[0]}; echo $(($(date +%s%N) - start))
    systemctl --user start ${runningUnits[0]}`;
  return Number(await output(lab.hosts[0].run(script))) / 1e9;
}

try {
  await fleet(project, "up", "--yes");
  for (let round = 0; round < rounds; round++) {
    if (round > 0) await fleet(project, "start");
    samples.add("One gateway's exit", { seconds: await oneExit() });
    await samples.take("Floor", () => floor(project, lab));
    await samples.take("stop --no-drain", () => fleet(project, "stop", "--no-drain", "--yes"));
    assert.doesNotMatch((await survey(lab)).holdings.join(), /ActiveState=(active|\w+ing)/);
  }

  samples.print(`Stopping ${hosts} hosts`);
  const beyondExit = samples.seconds("stop --no-drain") - samples.seconds("One gateway's exit");
  printTable("Targets", [atMost("stop, less one exit, times the floor", beyondExit / samples.seconds("Floor"), 2)]);
} finally {
  project.remove();
  await lab.stop();
}
