// Applies and checks hosts from the test's own process: what `up` does to a host, without the cost of Pulumi's engine.
import { vi } from "vitest";
import { combine } from "../../components/spec/combine.js";
import { targetIn } from "../../components/declare.js";
import { apply } from "../../src/operations/apply.js";
import { driftOf } from "../../src/operations/drift.js";
import { Host, routeTo } from "../../src/converge/host.js";
import { statusOf } from "../../src/operations/status/status.js";
import { messageOf } from "../../src/errors.js";
import { loadInventory } from "../../src/inventory/load.js";
import { ConnectionPool } from "../../src/ssh/pool.js";

/** The host as the project's inventory now declares it, with its API key at hand. */
export function targetNamed(project, name) {
  vi.stubEnv("TEST_API_KEY", project.env.TEST_API_KEY);
  project.declare();
  const inventory = loadInventory(project.root);
  return targetIn(
    inventory,
    inventory.hosts.find((host) => host.name === name),
  );
}

/** The same host with only these items, in a scope of their own. */
export function withOnly({ name, login, machine }, scope, ...parts) {
  return { name, login, machine, scope, ...combine(parts) };
}

export async function connected(target, work, { pool = new ConnectionPool(), progress, root = "/" } = {}) {
  try {
    return await work(target, { root, connect: pool.connect, progress });
  } finally {
    await pool.close();
  }
}

/** `options` takes `leaving`, a `progress` listener, and a `pool`, whose closing is the loss of the controller. */
export function applyNow(target, { leaving, ...options } = {}) {
  const owner = { token: "direct", name: target.name, stack: "direct" };
  return connected(target, async (...args) => apply(await Host.connect(...args), { owner, leaving }), options);
}

export const driftNow = (target, options) => connected(target, driftOf, options);
export const statusNow = (target) => connected(target, statusOf);

/** Each difference as `item key`, with paths cut to their last part. */
export async function differences(target) {
  const { changes, problem } = await driftNow(target);
  if (problem && changes.length === 0) throw new Error(problem);
  return changes.map(({ item, key }) => [item.split("/").at(-1), key].join(" ").trim());
}

export async function applyTo(project, { name }, progress) {
  return applyNow(targetNamed(project, name), { root: project.root, progress });
}

/** The message of an apply that has to fail. */
export function refusalOf(project, host) {
  return applyTo(project, host).then(() => Promise.reject(new Error("the apply succeeded")), messageOf);
}

export async function driftOn(project, { name }) {
  return driftNow(targetNamed(project, name), { root: project.root });
}

export function roundTripsOfDrift(project, { name }) {
  const count = async (target, controller) => {
    const run = vi.spyOn(await controller.connect(routeTo(target, controller.root)), "run");
    await driftOf(target, controller);
    return run.mock.calls.length;
  };
  return connected(targetNamed(project, name), count, { root: project.root });
}
