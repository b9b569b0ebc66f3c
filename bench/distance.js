// A change with a restart on one distant host, where round trips decide, beside pyinfra.
// usage: scripts/bench distance [ROUND TRIP IN MS] [ROUNDS]
import { startLab } from "../test/lab/index.js";
import { Pyinfra } from "./contenders/peers.js";
import { changeWithBoth } from "./support/change.js";
import { atDistance } from "./support/delay.js";
import { atLeast, printTable, Samples } from "./support/measure.js";
import { firstUp, init } from "./support/repository.js";
import { declareRestart, workOn } from "./support/work.js";

const [roundTripMs = 100, rounds = 3] = process.argv.slice(2).map(Number);
const change = "A change with a restart";

const lab = await startLab({ hosts: 1 });
const samples = new Samples(lab);
const far = await atDistance(lab, roundTripMs);
const [project, pyinfra] = [workOn(far), new Pyinfra(far)];

try {
  await init(project, lab);
  await firstUp(project);
  const edit = () => declareRestart(project);
  for (let round = 0; round < rounds; round++) {
    await changeWithBoth({ lab, samples, project, pyinfra }, change, { edit, restarts: true });
  }

  samples.print(`One host at a ${roundTripMs} ms round trip, with the tiny stand-in for Hermes`);
  const speed = samples.ratio(`${change}: pyinfra`, `${change}: hermes-fleet`);
  printTable("Targets", [atLeast(`${change}, times as fast as pyinfra`, speed, 2)]);
} finally {
  project.remove();
  pyinfra.remove();
  await lab.stop();
}
