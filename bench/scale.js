// A large fleet, as four accounts on each machine, against its first stack alone. Every host is really applied.
// usage: scripts/bench scale [MACHINES] [STACKS] [ROUNDS] [ROUNDS OF THE WHOLE FLEET]
import assert from "node:assert/strict";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { startLab } from "../test/lab/index.js";
import { Project } from "../test/support/project.js";
import { drift, fleet, noOpUp } from "./support/commands.js";
import { atMost, printTable, Samples } from "./support/measure.js";
import { addStack, firstUp, init } from "./support/repository.js";
import { peakMemoryOf } from "./support/usage.js";
import { declareRestart, onEach, projectOn } from "./support/work.js";

const [machines = 250, stacks = 10, rounds = 3, largeRounds = 1] = process.argv.slice(2).map(Number);
assert.ok(stacks > 1 && machines % stacks === 0, "MACHINES must divide evenly among two or more STACKS");
const accounts = ["agent", "agent2", "agent3", "agent4"];
const many = machines * accounts.length;
const few = many / stacks;
const commands = { drift, "up with nothing to do": noOpUp };

const freeMegabytes = () => /MemAvailable: +(\d+)/.exec(readFileSync("/proc/meminfo", "utf8"))[1] / 1000;
const lab = await startLab({ hosts: machines });
const samples = new Samples(lab);
const large = projectOn({ ...lab, hosts: [] });
const small = new Project();

function addAccounts() {
  return onEach(
    lab,
    `for user in ${accounts.slice(1).join(" ")}; do
      useradd --create-home --shell /bin/bash --password '*' "$user"
      cp -a /home/agent/.ssh /home/agent/.config "/home/$user"
      chown -R "$user:" "/home/$user"
    done`,
  );
}

function hostsOn({ name }) {
  const host = (user, index) => ({ ssh: `${user}@${name}`, user, env: { API_SERVER_PORT: `${8642 + index}` } });
  return accounts.map((user, index) => [`${name}-${user}`, host(user, index)]);
}

/**
 * A thousand idle gateways would take a whole core, which real hosts do not take from the controller. Frozen, they are
 * still active processes with the same files, and that is all that `drift` and an `up` with nothing to do read.
 */
function freezeGateways(hosts) {
  const units = "/sys/fs/cgroup/user.slice/*/user@*.service/app.slice/hermes-fleet-gateway.service";
  return onEach({ hosts }, `for unit in ${units}; do echo 1 >"$unit/cgroup.freeze"; done`);
}

/** One stack at a time, because the hosts share this machine's cores and memory. */
async function grow(number) {
  const size = machines / stacks;
  const added = lab.hosts.slice((number - 1) * size, number * size);
  const hosts = Object.fromEntries(added.flatMap(hostsOn));
  Object.assign(large.inventory.hosts, hosts);
  large.declare();
  addStack(large, `part${number}`, Object.keys(hosts));
  await samples.take(`First run, a stack of ${few} hosts`, () => firstUp(large, "--stack", `part${number}`));
  // The first machine has the host that is changed later.
  await freezeGateways(added.filter(({ name }) => name !== "h1"));
  const free = Math.round(freeMegabytes());
  console.error(`  ${number * few} hosts are applied, and ${free} MB are free`);
  assert.ok(free > 1000, "this machine is running out of memory: give fewer MACHINES");
}

/** With the same identity and state, both projects own the hosts that they share. */
function copyToSmall() {
  rmSync(small.root, { recursive: true });
  cpSync(large.root, small.root, { recursive: true, verbatimSymlinks: true });
  Object.assign(small, { env: large.env, inventory: structuredClone(large.inventory) });
}

function measure() {
  const contenders = Object.entries(commands).flatMap(([name, command]) => [
    [`${name}, ${few} hosts`, () => peakMemoryOf(lab, () => command(small))],
    [`${name}, ${many} hosts`, () => peakMemoryOf(lab, () => command(large))],
  ]);
  const roundsOf = (name) => (name.endsWith(` ${many} hosts`) ? largeRounds : rounds);
  return samples.interleave(Math.max(rounds, largeRounds), Object.fromEntries(contenders), roundsOf);
}

async function changeOneHost(project) {
  declareRestart(project);
  const { hosts } = JSON.parse((await fleet(project, "up", "--yes", "--json", "--host", "h1-agent")).stdout);
  assert.deepEqual(
    hosts.map(({ host, restarts }) => [host, restarts.length]),
    [["h1-agent", 1]],
  );
}

function report() {
  samples.print(`${many} hosts on ${machines} machines in ${stacks} stacks, with the tiny stand-in and one profile`);
  console.log("\nThe gateways of every machine but the first were frozen once they had started.");
  printTable(
    "Targets",
    Object.keys(commands).flatMap((name) => {
      const [ofMany, ofFew] = [many, few].map((size) => `${name}, ${size} hosts`);
      return [
        atMost(`${ofMany}, times the time of ${few}`, samples.ratio(ofMany, ofFew), (11 * stacks) / 10),
        atMost(`${ofMany}, peak MB`, samples.peakMegabytes(ofMany), 500),
      ];
    }),
  );
}

try {
  await samples.take("Adding the accounts", addAccounts);
  await init(large, lab);
  await grow(1);
  copyToSmall();
  for (let number = 2; number <= stacks; number++) await grow(number);
  await measure();
  // Last, because it leaves the two projects at odds over that host.
  await samples.interleave(largeRounds, {
    [`up --host ONE, ${few} hosts`]: () => changeOneHost(small),
    [`up --host ONE, ${many} hosts`]: () => changeOneHost(large),
  });
  report();
} finally {
  large.remove();
  small.remove();
  await lab.stop();
}
