// Times the commands that need no host beside a bare `node -e 0`, interleaved. It exits 1 if a limit is missed.
// usage: node bench/offline.js [ROUNDS]
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { checkout, Project } from "../test/support/project.js";
import { commitAll } from "../test/support/repository.js";

const rounds = Number(process.argv[2] ?? 5);
const bin = join(checkout, "bin/hermes-fleet.js");

function inventory(size, model) {
  const host = (index) => ({
    ssh: `box${index}.example.net`,
    platform: index % 4 ? "linux-x64" : "darwin-arm64",
    config: { terminal: { cwd: `/srv/work${index}` } },
  });
  return {
    defaults: {
      user: "agent",
      hermes: { version: "0.19.0", method: "pypi" },
      config: { model: { provider: "openrouter", default: model }, approvals: { mode: "smart", cron_mode: "deny" } },
      env: { OPENROUTER_API_KEY: { secret: { env: "OPENROUTER_API_KEY" } } },
    },
    hosts: Object.fromEntries(Array.from({ length: size }, (_, index) => [`box${index}`, host(index)])),
  };
}

const [small, large] = [new Project(), new Project()];
const contenders = {
  "node -e 0": { project: small, args: ["-e", "0"], repeats: 5 },
  "--help": { project: small, args: [bin, "--help"], repeats: 5, against: "node -e 0", limit: 3 },
  "diff 1,000": { project: small, args: [bin, "diff"], against: "node -e 0", limit: 75 },
  "check 1,000": { project: small, args: [bin, "check"] },
  "check 10,000": { project: large, args: [bin, "check"], against: "check 1,000", limit: 11 },
  "render 1,000": { project: small, args: [bin, "render"], writes: true },
  "render 10,000": { project: large, args: [bin, "render"], writes: true, against: "render 1,000", limit: 11 },
};

/** CPU time includes children, such as git, and suffers less from a busy machine than the clock does. */
function measure({ project, args, writes }, round) {
  const command = [process.execPath, ...args, ...(writes ? [`out${round}`] : [])];
  const timed = 'TIMEFORMAT="%3R %3U %3S"; time "$@" >/dev/null';
  const options = { cwd: project.root, encoding: "utf8", env: { ...process.env, LC_ALL: "C" } };
  const { status, stderr } = spawnSync("bash", ["-c", timed, "bash", ...command], options);
  if (status !== 0) throw new Error(`${args.join(" ")} failed:\n${stderr}`);
  const [wall, user, system] = stderr.trim().split(" ").map(Number);
  return { wall, cpu: user + system };
}

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

try {
  small.declare(inventory(1000, "before"));
  commitAll(small.root);
  small.declare(inventory(1000, "after"));
  large.declare(inventory(10_000, "after"));

  const samples = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, contender] of Object.entries(contenders)) {
      for (let left = contender.repeats ?? 1; left > 0; left--) samples[name].push(measure(contender, round));
    }
  }

  const seconds = (name, clock) => median(samples[name].map((sample) => sample[clock]));
  const rows = Object.entries(contenders).map(([name, { against, limit }]) => {
    const ratio = (clock) => Number((seconds(name, clock) / seconds(against, clock)).toFixed(1));
    const times = { "wall s": seconds(name, "wall"), "CPU s": Number(seconds(name, "cpu").toFixed(3)) };
    if (!against) return [name, times];
    if (ratio("wall") > limit) process.exitCode = 1;
    return [name, { ...times, against, "x wall": ratio("wall"), "x CPU": ratio("cpu"), limit }];
  });
  console.log(`Medians of ${rounds} rounds.`);
  console.table(Object.fromEntries(rows));
} finally {
  small.remove();
  large.remove();
}
