// A lab, a project that declares its hosts, and the questions that tests ask of both.
import { afterAll, beforeAll, expect } from "vitest";
import { hermesReleases, installEnv, output, standInVersions, startIndex, startLab, startModel } from "../lab/index.js";
import { Project } from "./project.js";

export const gatewayUnit = "hermes-fleet-gateway.service";
export const apiKey = "api-marker-5f0c1e7a9b3d4c62";
export const realHermes = { version: "0.19.0", method: "pypi" };
/** Starts in milliseconds, and answers no turns. For tests that are about us rather than about Hermes. */
export const tinyHermes = { version: standInVersions.healthy, method: "pypi" };
/** The real release that has its own package manager. `useFleet` and `useMacs` give it the way to `fleet.index`. */
export const pmHermes = { version: "0.22.2", commit: hermesReleases["0.22.2"].commit };

/** A release of the lab's repository for upstream's installer, with the variables that lead to the fleet's mirrors. */
export function pinned(version, { index }) {
  const mirrors = hermesReleases[version].hasPackageManager ? index.installEnv : installEnv;
  return { version, commit: hermesReleases[version].commit, installEnv: { ...mirrors } };
}

/** Starts the fleet's package index, and returns `hermes` as its inventory should have it. */
export async function withIndex(fleet, hermes, address) {
  fleet.index = await startIndex({ address });
  return { ...(hermesReleases[hermes.version]?.hasPackageManager && pinned(hermes.version, fleet)), ...hermes };
}

/** The `rollout` of a fleet's defaults. Only real Hermes answers turns, so only it is proved, unless a test says. */
export const rolloutFor = (hermes, proveKeys = hermes.version in hermesReleases) => ({ proveKeys });

/** Starts everything before the file's tests and removes it after them. The result is filled in by then. */
export function useFleet({ hosts = 1, hermes = tinyHermes, env = {}, proveKeys, ...system } = {}) {
  const fleet = {};
  beforeAll(async () => {
    fleet.lab = await startLab({ hosts, ...system });
    fleet.hosts = fleet.lab.hosts;
    fleet.model = await startModel({ address: fleet.lab.controllerAddress });
    fleet.project = new Project({ TEST_API_KEY: apiKey, ...env });
    fleet.project.declare({
      sshConfig: fleet.lab.sshConfig,
      defaults: {
        user: "agent",
        platform: "linux-x64",
        hermes: await withIndex(fleet, hermes, fleet.lab.controllerAddress),
        config: { model: { provider: "custom", default: "mock", base_url: fleet.model.url } },
        env: { API_SERVER_KEY: { secret: { env: "TEST_API_KEY" } } },
        rollout: rolloutFor(hermes, proveKeys),
      },
      hosts: Object.fromEntries(fleet.hosts.map(({ name }) => [name, { ssh: name }])),
    });
  });
  afterAll(async () => {
    fleet.project?.remove();
    await fleet.model?.close();
    await fleet.index?.close();
    await fleet.lab?.stop();
  });
  return fleet;
}

/** Asserts a command's exit code, and shows its output if that is wrong. */
export async function exits(code, command) {
  const result = await command;
  expect(result.code, result.output).toBe(code);
  return result;
}

/** What a script prints as the agent, trimmed. It must succeed. */
export async function read(host, script) {
  return (await output(host.run(script))).trim();
}

/** Differs after every start of the unit. Empty while it is not running. */
export function runOf(host, unit = gatewayUnit) {
  return read(host, `systemctl --user -q is-active ${unit} && systemctl --user show -P InvocationID ${unit} || true`);
}

export async function receiptsOf(host) {
  return (await read(host, "cat ~/.hermes-fleet/receipts.jsonl")).split("\n").map((line) => JSON.parse(line));
}
