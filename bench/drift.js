// Times `drift` and a no-op `pulumi up` beside the floor, interleaved, on lab hosts that run the tiny stand-in Hermes.
// usage: node bench/drift.js [HOSTS] [ROUNDS]
import { statSync } from "node:fs";
import { join } from "node:path";
import { startLab } from "../test/lab/index.js";
import { checkout } from "../test/support/project.js";
import { floorOn, median, projectOn } from "./setting.js";

const [hosts = 50, rounds = 5] = process.argv.slice(2).map(Number);
const lab = await startLab({ hosts });
const project = projectOn(lab);
const bin = join(checkout, "bin/hermes-fleet.js");
const reportsPeak = `data:text/javascript,process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS))`;
const node = (...args) => [process.execPath, "--import", reportsPeak, ...args];

const contenders = {
  floor: node(...floorOn(lab)),
  drift: node(bin, "drift"),
  "no-op pulumi up": [
    "pulumi",
    "up",
    "--yes",
    "--skip-preview",
    "--stack",
    "linux",
    "--parallel",
    "50",
    "--expect-no-changes",
  ],
};

async function measure([command, ...args]) {
  const start = performance.now();
  const { code, output } = await project.start(command, args).finished;
  if (code !== 0) throw new Error(`${command} failed:\n${output}`);
  return { seconds: (performance.now() - start) / 1000, megabytes: /^peak (\d+)/m.exec(output)?.[1] / 1024 };
}

try {
  const first = await measure([bin, "up", "--yes"]);
  const samples = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, command] of Object.entries(contenders)) samples[name].push(await measure(command));
  }

  const floor = median(samples.floor.map(({ seconds }) => seconds));
  const rows = Object.entries(samples).map(([name, runs]) => {
    const seconds = runs.map((run) => run.seconds);
    const peak = Math.max(...runs.map((run) => run.megabytes));
    const row = {
      "median s": median(seconds).toFixed(2),
      "range s": `${Math.min(...seconds).toFixed(2)}-${Math.max(...seconds).toFixed(2)}`,
      "x floor": (median(seconds) / floor).toFixed(2),
      "peak MB": peak ? peak.toFixed(0) : "",
    };
    return [name, row];
  });
  console.log(`${hosts} hosts, ${rounds} rounds. The first up took ${first.seconds.toFixed(1)} s.`);
  console.table(Object.fromEntries(rows));
  const stateBytes = statSync(join(project.root, "state/.pulumi/stacks/hermes-fleet/linux.json")).size;
  console.log(`State: ${(stateBytes / hosts / 1000).toFixed(1)} kB per host.`);
} finally {
  project.remove();
  await lab.stop();
}
