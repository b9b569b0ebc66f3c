// Many hosts in one stack, beside pyinfra on the same hosts.
// usage: scripts/bench peers [HOSTS] [ROUNDS] [ROUNDS OF PYINFRA] [ROUNDS OF THE CHANGE]
import assert from "node:assert/strict";
import { startLab } from "../test/lab/index.js";
import { findsNothing, Pyinfra } from "./contenders/peers.js";
import { changeWithBoth } from "./support/change.js";
import { drift, noOpUp } from "./support/commands.js";
import { atLeast, atMost, printTable, Samples } from "./support/measure.js";
import { firstUp, init } from "./support/repository.js";
import { peakMemoryOf } from "./support/usage.js";
import { declareRestart, filesOn, survey, workOn } from "./support/work.js";

const [hosts = 50, rounds = 3, pyinfraRounds = 2, changeRounds = 1] = process.argv.slice(2).map(Number);
const [us, py] = ["hermes-fleet", "pyinfra"];
const [check, noOp, change] = ["Check", "Nothing to do", "A change with a restart"];
const watched = "drift, with its memory sampled";

const lab = await startLab({ hosts });
const samples = new Samples(lab);
const [project, pyinfra] = [workOn(lab), new Pyinfra(lab)];

async function changeNothing() {
  const before = await survey(lab);
  // Sampling costs CPU time, so this run is not the one that is compared.
  await samples.take(watched, () => peakMemoryOf(lab, () => drift(project)));
  const contenders = {
    [`${check}: ${us}`]: () => drift(project),
    [`${check}: ${py}`]: () => findsNothing(pyinfra.check()),
    [`${noOp}: ${us}`]: () => noOpUp(project),
    [`${noOp}: ${py}`]: () => findsNothing(pyinfra.apply()),
  };
  await samples.interleave(rounds, contenders, (name) => (name.endsWith(py) ? pyinfraRounds : rounds));
  assert.deepEqual(await survey(lab), before, "a check or a no-op changed the hosts");
}

function report() {
  const speed = (step) => samples.ratio(`${step}: ${py}`, `${step}: ${us}`);
  const cpu = samples.ratio(`${change}: ${us}`, `${change}: ${py}`, "controller");
  samples.print(`${hosts} hosts, with the tiny stand-in for Hermes and three profiles each`);
  printTable("Targets", [
    atMost(`The controller's CPU for a change, times ${py}'s`, cpu, 1),
    atLeast(`up with nothing to do, times as fast as ${py}`, speed(noOp), 4),
    atLeast(`drift, times as fast as ${py}`, speed(check), 5),
    atMost("Peak memory of drift, MB", samples.peakMegabytes(watched), 150),
  ]);
}

try {
  await init(project, lab);
  await samples.take(`First run: ${us}`, () => firstUp(project));
  pyinfra.want(await filesOn(lab.hosts[0]));
  await changeNothing();
  const edit = () => declareRestart(project);
  for (let round = 0; round < changeRounds; round++) {
    await changeWithBoth({ lab, samples, project, pyinfra }, change, { edit, restarts: true });
  }
  report();
} finally {
  project.remove();
  pyinfra.remove();
  await lab.stop();
}
