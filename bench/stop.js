// Times `stop --no-drain` beside the floor and one gateway's own exit, on lab hosts that run the tiny stand-in Hermes.
// usage: node bench/stop.js [HOSTS] [ROUNDS]
import { join } from "node:path";
import { output, startLab } from "../test/lab/index.js";
import { checkout } from "../test/support/project.js";
import { floorOn, median, projectOn } from "./setting.js";

const [hosts = 50, rounds = 5] = process.argv.slice(2).map(Number);
const lab = await startLab({ hosts });
const project = projectOn(lab);
const unit = "hermes-fleet-gateway.service";

async function time(...args) {
  const start = performance.now();
  const { code, output } = await project.start(process.execPath, args).finished;
  if (code !== 0) throw new Error(`${args[0]} failed:\n${output}`);
  return (performance.now() - start) / 1000;
}

const fleet = (...args) => time(join(checkout, "bin/hermes-fleet.js"), ...args);
const floor = () => time(...floorOn(lab));

/** By the host's own clock, so that no connection is counted. */
async function oneExit() {
  const script = `start=$(date +%s%N); systemctl --user stop ${unit}; echo $(($(date +%s%N) - start))`;
  return Number(await output(lab.hosts[0].run(script))) / 1e9;
}

try {
  await fleet("up", "--yes");
  const samples = { floor: [], "one exit": [], stop: [] };
  for (let round = 0; round < rounds; round++) {
    samples["one exit"].push(await oneExit());
    await fleet("start");
    samples.floor.push(await floor());
    samples.stop.push(await fleet("stop", "--no-drain", "--yes"));
    for (const host of lab.hosts) await output(host.run(`! systemctl --user --quiet is-active ${unit}`));
    if (round < rounds - 1) await fleet("start", "--host", lab.hosts[0].name);
  }

  const rows = Object.entries(samples).map(([name, seconds]) => {
    const range = `${Math.min(...seconds).toFixed(2)}-${Math.max(...seconds).toFixed(2)}`;
    return [name, { "median s": median(seconds).toFixed(2), "range s": range }];
  });
  console.log(`${hosts} hosts, ${rounds} rounds.`);
  console.table(Object.fromEntries(rows));
  const ratio = (median(samples.stop) - median(samples["one exit"])) / median(samples.floor);
  console.log(`Less one gateway's exit, stop takes ${ratio.toFixed(2)} times the floor. The aim is 2.`);
} finally {
  project.remove();
  await lab.stop();
}
