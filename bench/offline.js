// The commands that need no host, beside a bare `node -e 0`.
// usage: scripts/bench offline [ROUNDS]
import { Project } from "../test/support/project.js";
import { commitAll } from "../test/support/repository.js";
import { fleet, node } from "./support/commands.js";
import { atMost, printTable, Samples } from "./support/measure.js";

const rounds = Number(process.argv[2] ?? 3);

/** Hosts with what they share in two roles, and what differs in a variable. */
function inventory(size, model) {
  const host = (n) => ({
    ssh: `box${n}.example.net`,
    platform: n % 4 ? "linux-x64" : "darwin-arm64",
    roles: ["worker"],
    vars: { n },
  });
  return {
    defaults: { user: "agent", hermes: { version: "0.19.0", method: "pypi" } },
    roles: {
      careful: { config: { approvals: { mode: "smart", cron_mode: "deny" } } },
      worker: {
        roles: ["careful"],
        env: { OPENROUTER_API_KEY: { secret: { env: "OPENROUTER_API_KEY" } } },
        config: {
          model: { provider: "openrouter", default: model },
          terminal: { cwd: { template: "/srv/work{{n}}" } },
        },
      },
    },
    hosts: Object.fromEntries(Array.from({ length: size }, (_, index) => [`box${index}`, host(index)])),
  };
}

const projects = [];

/** A project whose model has changed since its last commit. */
function edited(size) {
  const project = new Project();
  projects.push(project);
  project.declare(inventory(size, "before"));
  commitAll(project.root);
  project.declare(inventory(size, "after"));
  return project;
}

const samples = new Samples();

try {
  const [small, large] = [edited(1000), edited(10_000)];
  await samples.interleave(5 * rounds, {
    "node -e 0": () => node(small, "-e", "0"),
    "--help": () => fleet(small, "--help"),
  });
  await samples.interleave(rounds, {
    "diff, 1,000 hosts": () => fleet(small, "diff"),
    "diff, 10,000 hosts": () => fleet(large, "diff"),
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
    ...["check", "diff", "render"].map((name) => atMost(`${name}, 10,000 hosts against 1,000`, growth(name), 11)),
  ]);
} finally {
  for (const project of projects) project.remove();
}
