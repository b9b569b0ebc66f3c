// An ordinary day: a small fleet in three stacks with one canary and real Hermes, beside pyinfra and Ansible.
// usage: scripts/bench everyday [HOSTS] [ROUNDS] [ROUNDS OF ANSIBLE]
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startLab } from "../test/lab/index.js";
import { checkout } from "../test/support/project.js";
import { Ansible, findsNothing, Pyinfra } from "./contenders/peers.js";
import { changeWithBoth } from "./support/change.js";
import { barChart } from "./support/chart.js";
import { drift, noOpUp, preview } from "./support/commands.js";
import { atLeast, printTable, Samples, withoutTarget } from "./support/measure.js";
import { addStack, firstUp, init } from "./support/repository.js";
import { filesOn, setPersona, survey, workOn } from "./support/work.js";

const [hosts = 6, rounds = 3, ansibleRounds = 1] = process.argv.slice(2).map(Number);
const [version, stacks] = ["0.19.0", ["office", "cloud", "home"]];
const [us, py, mitogen] = ["hermes-fleet", "pyinfra", "Ansible with Mitogen"];
const [check, noOp, persona] = ["Check", "Nothing to do", "A persona changed"];

const lab = await startLab({ hosts });
const samples = new Samples(lab);
const [project, pyinfra, ansible] = [workOn(lab, version), new Pyinfra(lab, version), new Ansible(lab, version)];

async function setUp() {
  project.inventory.hosts.h1.canary = true;
  project.declare();
  await init(project, lab);
  const names = lab.hosts.map(({ name }) => name);
  stacks.slice(0, hosts).forEach((stack, turn) => {
    const own = names.filter((_, index) => index % stacks.length === turn);
    addStack(project, stack, own);
  });
  await firstUp(project);
  const files = await filesOn(lab.hosts[0]);
  for (const peer of [pyinfra, ansible]) peer.want(files);
}

async function changeNothing() {
  const before = await survey(lab);
  const contenders = {
    [`${check}: drift`]: () => drift(project),
    [`${check}: preview`]: () => preview(project),
    [`${check}: ${py}`]: () => findsNothing(pyinfra.check()),
    [`${check}: ${mitogen}`]: () => findsNothing(ansible.check()),
    [`${noOp}: ${us}`]: () => noOpUp(project),
    [`${noOp}: ${py}`]: () => findsNothing(pyinfra.apply()),
    [`${noOp}: ${mitogen}`]: () => findsNothing(ansible.apply()),
  };
  await samples.interleave(rounds, contenders, (name) => (name.endsWith(mitogen) ? ansibleRounds : rounds));
  assert.deepEqual(await survey(lab), before, "a check or a no-op changed the hosts");
}

function report() {
  const speed = (step, ours, peer = py) => samples.ratio(`${step}: ${peer}`, `${step}: ${ours}`);
  samples.print(`An ordinary day: ${hosts} hosts, with real Hermes ${version} and three profiles each`);
  printTable("Targets", [
    withoutTarget(`drift, times as fast as ${py}`, speed(check, "drift")),
    atLeast(`preview, times as fast as ${py}`, speed(check, "preview"), 2),
    atLeast(`up with nothing to do, times as fast as ${py}`, speed(noOp, us), 2),
    atLeast(`A change that restarts nothing, times as fast as ${py}`, speed(persona, us), 1),
    withoutTarget(`drift, times as fast as ${mitogen}`, speed(check, "drift", mitogen)),
    withoutTarget(`up with nothing to do, times as fast as ${mitogen}`, speed(noOp, us, mitogen)),
  ]);

  const bars = (step, ...tools) => Object.fromEntries(tools.map((tool) => [tool, samples.seconds(`${step}: ${tool}`)]));
  const checkBars = (command) => ({ [us]: samples.seconds(`${check}: ${command}`), ...bars(check, py, mitogen) });
  const groups = {
    "Check for drift": checkBars("drift"),
    Preview: checkBars("preview"),
    "Apply, with nothing to do": bars(noOp, us, py, mitogen),
    "Change a persona": bars(persona, us, py),
  };
  const chart = join(checkout, "dist/performance.svg");
  writeFileSync(chart, barChart(`Seconds for ${hosts} hosts; shorter is better`, groups, us));
  console.log(`\nThe chart is ${chart}`);
}

try {
  await setUp();
  await changeNothing();
  for (let round = 0; round < rounds; round++) {
    const edit = () => setPersona(project, "assistant", `Answer in at most ${100 + round} words.`);
    await changeWithBoth({ lab, samples, project, pyinfra }, persona, { edit, restarts: false });
  }
  report();
} finally {
  for (const each of [project, pyinfra, ansible]) each.remove();
  await lab.stop();
}
