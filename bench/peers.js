// hermes-fleet beside pyinfra, Ansible with Mitogen, the floor and Pulumi's idle engine, all on the same hosts.
// usage: scripts/bench peers [HOSTS] [ROUNDS] [ROUNDS OF WHAT IS SLOW]
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startLab } from "../test/lab/index.js";
import { checkout } from "../test/support/project.js";
import { idleEngine } from "./contenders/idle-engine/index.js";
import { Ansible, filesOn, Pyinfra } from "./contenders/peers.js";
import { barChart } from "./support/chart.js";
import { drift, fleet, floor, noOpUp } from "./support/commands.js";
import { atDistance } from "./support/delay.js";
import { atLeast, atMost, printTable, Samples } from "./support/measure.js";
import { setTurns, survey, wipe, workOn } from "./support/work.js";

const [hosts = 50, rounds = 5, slowRounds = 1] = process.argv.slice(2).map(Number);
const [us, pyinfra, mitogen, idle] = ["hermes-fleet", "pyinfra", "Ansible with Mitogen", "Idle Pulumi engine"];
const [first, change, noOp, check, farCheck] = ["First run", "Config change", "No-op", "Check", "Check at 50 ms"];

const lab = await startLab({ hosts });
const samples = new Samples(lab);
const projects = [];
const keep = (project) => (projects.push(project), project);

/** By step: the files that hermes-fleet wrote, and all that it left on the hosts. Every later run must match them. */
const expected = {};

/** Makes the hosts anew with one tool, and then changes their config. */
async function provision(tool, project, apply, prepare) {
  await wipe(lab);
  let earlierRuns = [];
  for (const step of [first, change]) {
    prepare(step);
    await samples.take(`${step}: ${tool}`, () => apply(project));
    const { holdings, runs } = await survey(lab);
    expected[step] ??= { holdings, files: await filesOn(lab.hosts[0]) };
    assert.deepEqual(holdings, expected[step].holdings, `${tool} left the hosts in another state`);
    assert.equal(new Set([...earlierRuns, ...runs]).size, earlierRuns.length + 2 * hosts, `${tool} missed a start`);
    earlierRuns = runs;
  }
  return project;
}

function provisionWithUs() {
  const project = keep(workOn(lab));
  const prepare = (step) => setTurns(project, step === first ? 50 : 51);
  return provision(us, project, () => fleet(project, "up", "--yes"), prepare);
}

function provisionWith(tool, peer) {
  const prepare = (step) => peer.want(expected[step].files);
  return provision(tool, peer, () => peer.apply(), prepare);
}

async function findsNothing(run) {
  assert.equal((await run).changed, false, "a peer found something to change");
}

/** Every tool finds the hosts as it wants them, so they can take turns with no wipe between. */
async function readOnly(project) {
  const far = await atDistance(lab, 50);
  const [engine, farProject] = [await idleEngine(hosts), workOn(far)].map(keep);
  const [py, farPy, ansible, farAnsible] = [Pyinfra, Ansible]
    .flatMap((Peer) => [new Peer(lab), new Peer(far)])
    .map(keep);
  setTurns(farProject, 51);
  for (const peer of [py, farPy, ansible, farAnsible]) peer.want(expected[change].files);

  const before = await survey(lab);
  const contenders = {
    [`${check}: Floor`]: () => floor(project, lab),
    [`${check}: ${us}`]: () => drift(project),
    [`${check}: ${pyinfra}`]: () => findsNothing(py.check()),
    [`${check}: ${mitogen}`]: () => findsNothing(ansible.check()),
    [`${farCheck}: Floor`]: () => floor(project, lab, far.hosts),
    [`${farCheck}: ${us}`]: () => drift(farProject),
    [`${farCheck}: ${pyinfra}`]: () => findsNothing(farPy.check()),
    [`${farCheck}: ${mitogen}`]: () => findsNothing(farAnsible.check()),
    [`${noOp}: ${idle}`]: () => noOpUp(engine),
    [`${noOp}: ${us}`]: () => noOpUp(project),
    [`${noOp}: ${pyinfra}`]: () => findsNothing(py.apply()),
    [`${noOp}: ${mitogen}`]: () => findsNothing(ansible.apply()),
  };
  const roundsOf = (name) => (name.endsWith(mitogen) ? slowRounds : name.endsWith(pyinfra) ? slowRounds + 1 : rounds);
  await samples.interleave(rounds, contenders, roundsOf);
  assert.deepEqual(await survey(lab), before, "a check or a no-op changed the hosts");
}

function report() {
  const over = (step, tool, other) => samples.ratio(`${step}: ${tool}`, `${step}: ${other}`);
  const engineAndFloor = samples.seconds(`${noOp}: ${idle}`) + samples.seconds(`${check}: Floor`);
  samples.print(`${hosts} hosts. First runs install the tiny stand-in for Hermes.`);
  printTable("Targets", [
    ...[check, farCheck].flatMap((step) => [
      atMost(`${step}, times the floor`, over(step, us, "Floor"), 1.3),
      atLeast(`${step}, times as fast as ${pyinfra}`, over(step, pyinfra, us), 5),
      atLeast(`${step}, times as fast as ${mitogen}`, over(step, mitogen, us), 15),
    ]),
    atMost(`${noOp}, times the idle engine plus the floor`, samples.seconds(`${noOp}: ${us}`) / engineAndFloor, 1),
    atLeast(`${noOp}, times as fast as ${pyinfra}`, over(noOp, pyinfra, us), 2.5),
    ...[first, change].map((step) => atLeast(`${step}, times as fast as ${pyinfra}`, over(step, pyinfra, us), 2)),
    atMost("Peak memory of drift, MB", samples.peakMegabytes(`${check}: ${us}`), 150),
  ]);

  const bars = (step, ...least) => [
    step,
    Object.fromEntries([...least, us, pyinfra, mitogen].map((tool) => [tool, samples.seconds(`${step}: ${tool}`)])),
  ];
  const groups = [bars(check, "Floor"), bars(farCheck, "Floor"), bars(noOp, idle), bars(change), bars(first)];
  const chart = join(checkout, "dist/performance.svg");
  writeFileSync(chart, barChart(`Seconds for ${hosts} hosts; shorter is better`, Object.fromEntries(groups), us));
  console.log(`\nThe chart is ${chart}`);
}

try {
  await readOnly(await provisionWithUs());
  for (let round = 0; round < slowRounds; round++) {
    await provisionWith(pyinfra, keep(new Pyinfra(lab)));
    await provisionWith(mitogen, keep(new Ansible(lab)));
    await provisionWithUs();
  }
  report();
} finally {
  for (const project of projects) project.remove();
  await lab.stop();
}
