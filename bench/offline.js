// The commands that need no host, beside a bare `node -e 0`.
// usage: scripts/bench offline [ROUNDS] [EARLIER_CHECKOUT]
// The earlier checkout must be built. It is given the same hosts with no roles, which it may not know.
import { resolve } from "node:path";
import { Project } from "../test/support/project.js";
import { commitAll } from "../test/support/repository.js";
import { fleet, node } from "./support/commands.js";
import { atMost, printTable, Samples } from "./support/measure.js";

const rounds = Number(process.argv[2] ?? 3);
const earlier = process.argv[3] && resolve(process.argv[3], "bin/hermes-fleet.js");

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

/** The same hosts, with what they share in two roles and what differs in a variable. */
function withRoles(size, model) {
  const { defaults, hosts } = inventory(size, model);
  const { config, env, ...rest } = defaults;
  const roles = {
    careful: { config: { approvals: config.approvals } },
    worker: {
      roles: ["careful"],
      env,
      config: { model: config.model, terminal: { cwd: { template: "/srv/work{{n}}" } } },
    },
  };
  const host = ([name, { ssh, platform }], n) => [name, { ssh, platform, roles: ["worker"], vars: { n } }];
  return { defaults: rest, roles, hosts: Object.fromEntries(Object.entries(hosts).map(host)) };
}

const projects = [];

/** A project whose model has changed since its last commit. */
function edited(inventoryOf, size) {
  const project = new Project();
  projects.push(project);
  project.declare(inventoryOf(size, "before"));
  commitAll(project.root);
  project.declare(inventoryOf(size, "after"));
  return project;
}

const samples = new Samples();

try {
  const [plain, small, large] = [edited(inventory, 1000), edited(withRoles, 1000), edited(withRoles, 10_000)];
  await samples.interleave(5 * rounds, {
    "node -e 0": () => node(small, "-e", "0"),
    "--help": () => fleet(small, "--help"),
  });
  await samples.interleave(rounds, {
    ...(earlier && {
      "Earlier check": () => node(plain, earlier, "check"),
      "Earlier diff": () => node(plain, earlier, "diff"),
    }),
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
    ...(earlier ? ["check", "diff"] : []).map((name) =>
      atMost(`${name}, to the earlier one`, samples.ratio(`${name}, 1,000 hosts`, `Earlier ${name}`), 1.3),
    ),
  ]);
} finally {
  for (const project of projects) project.remove();
}
