// What the benchmarks on lab hosts share.
import { join } from "node:path";
import { standInVersions } from "../test/lab/index.js";
import { checkout, Project } from "../test/support/project.js";

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** A project that declares every host of the lab. Unless told otherwise, they run the tiny stand-in Hermes. */
export function projectOn(lab, version = standInVersions.healthy) {
  const project = new Project({ API_KEY: "a-key-for-the-benchmark" });
  project.declare({
    sshConfig: lab.sshConfig,
    defaults: {
      user: "agent",
      platform: "linux-x64",
      hermes: { version, method: "pypi" },
      config: { model: { provider: "custom", default: "mock" }, approvals: { mode: "smart", cron_mode: "deny" } },
      env: { API_SERVER_KEY: { secret: { env: "API_KEY" } } },
    },
    hosts: Object.fromEntries(lab.hosts.map(({ name }) => [name, { ssh: name }])),
  });
  return project;
}

/** Node's arguments for the least that any check of these hosts can do. */
export function floorOn(lab) {
  return [join(checkout, "bench/floor.js"), join(lab.dir, "id_ed25519"), ...lab.hosts.map(({ address }) => address)];
}
