// The commands that need no host, beside a bare `node -e 0`.
// usage: scripts/bench offline [ROUNDS]
import { Project } from "../test/support/project.js";
import { commitAll } from "../test/support/repository.js";
import { fleet, node } from "./support/commands.js";
import { atMost, printTable, Samples } from "./support/measure.js";

const [rounds = 3] = process.argv.slice(2).map(Number);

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
const samples = new Samples();

try {
  small.declare(inventory(1000, "before"));
  commitAll(small.root);
  small.declare(inventory(1000, "after"));
  large.declare(inventory(10_000, "after"));

  await samples.interleave(5 * rounds, {
    "node -e 0": () => node(small, "-e", "0"),
    "--help": () => fleet(small, "--help"),
  });
  await samples.interleave(rounds, {
    "diff, 1,000 hosts": () => fleet(small, "diff"),
    "check, 1,000 hosts": () => fleet(small, "check"),
    "check, 10,000 hosts": () => fleet(large, "check"),
    "render, 1,000 hosts": (round) => fleet(small, "render", `out${round}`),
    "render, 10,000 hosts": (round) => fleet(large, "render", `out${round}`),
  });

  samples.print("Offline");
  const growth = (name) => samples.ratio(`${name}, 10,000 hosts`, `${name}, 1,000 hosts`);
  printTable("Targets", [
    atMost("--help, times node -e 0", samples.ratio("--help", "node -e 0"), 3),
    atMost("diff on 1,000 hosts, times node -e 0", samples.ratio("diff, 1,000 hosts", "node -e 0"), 75),
    ...["check", "render"].map((name) => atMost(`${name}, 10,000 hosts against 1,000`, growth(name), 11)),
  ]);
} finally {
  small.remove();
  large.remove();
}
