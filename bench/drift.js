// The quick part of `peers`, for use while tuning: `drift` and a no-op `pulumi up` beside the least that they could take.
// usage: scripts/bench drift [HOSTS] [ROUNDS]
import { startLab } from "../test/lab/index.js";
import { idleEngine } from "./contenders/idle-engine/index.js";
import { drift, fleet, floor, noOpUp } from "./support/commands.js";
import { Samples } from "./support/measure.js";
import { workOn } from "./support/work.js";

const [hosts = 50, rounds = 5] = process.argv.slice(2).map(Number);
const lab = await startLab({ hosts });
const samples = new Samples(lab);
const [project, engine] = [workOn(lab), await idleEngine(hosts)];

try {
  await samples.take("First up", () => fleet(project, "up", "--yes"));
  await samples.interleave(rounds, {
    Floor: () => floor(project, lab),
    drift: () => drift(project),
    "Idle Pulumi engine": () => noOpUp(engine),
    "No-op pulumi up": () => noOpUp(project),
  });
  samples.print(`${hosts} hosts`);
} finally {
  project.remove();
  engine.remove();
  await lab.stop();
}
