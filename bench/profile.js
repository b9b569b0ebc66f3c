// Where the CPU time of each kind of run goes, beside the floor, the idle engine and pyinfra.
// usage: scripts/bench profile [HOSTS] [ROUNDS]
import { startLab } from "../test/lab/index.js";
import { idleEngine } from "./contenders/idle-engine/index.js";
import { filesOn, Pyinfra } from "./contenders/peers.js";
import { drift, fleet, floor, noOpUp } from "./support/commands.js";
import { median, printTable } from "./support/measure.js";
import { labels, partsOf } from "./support/parts.js";
import { setTurns, wipe, workOn } from "./support/work.js";

const [hosts = 50, rounds = 3] = process.argv.slice(2).map(Number);
const lab = await startLab({ hosts });
const [engine, pyinfra] = [await idleEngine(hosts), new Pyinfra(lab)];
const projects = [engine, pyinfra];
const runs = {};

async function take(name, project, work) {
  console.error(`  ${name}`);
  (runs[name] ??= []).push(await partsOf(lab, project, () => work(project)));
}

async function round() {
  const project = workOn(lab);
  const up = () => fleet(project, "up", "--yes");
  projects.push(project);
  await wipe(lab);
  await take("First run", project, up);
  const first = await filesOn(lab.hosts[0]);
  setTurns(project, 51);
  await take("Change", project, up);
  const changed = await filesOn(lab.hosts[0]);
  await take("Check", project, drift);
  await take("Floor", project, () => floor(project, lab));
  await take("No-op", project, noOpUp);
  await take("Idle engine", engine, noOpUp);

  await wipe(lab);
  pyinfra.want(first);
  await take("pyinfra's first run", pyinfra, () => pyinfra.apply());
  pyinfra.want(changed);
  await take("pyinfra's change", pyinfra, () => pyinfra.apply());
}

function report() {
  const row = (label, secondsOf) => ({
    "": label,
    ...Object.fromEntries(Object.entries(runs).map(([name, all]) => [name, median(all.map(secondsOf)).toFixed(1)])),
  });
  printTable(`Median CPU seconds for ${hosts} hosts`, [
    ...Object.entries(labels).map(([part, label]) => row(label, (parts) => Math.max(parts[part], 0))),
    row("All", (parts) => Object.values(parts).reduce((sum, part) => sum + part)),
  ]);
}

try {
  for (let done = 0; done < rounds; done++) await round();
  report();
} finally {
  for (const project of projects) project.remove();
  await lab.stop();
}
