// Applies and checks any target from the test's own process, such as one that holds a single service.
import { combine } from "../../components/combine.js";
import { targetIn } from "../../components/declare.js";
import { apply } from "../../src/converge/apply.js";
import { driftOf } from "../../src/converge/drift.js";
import { Host } from "../../src/converge/host.js";
import { statusOf } from "../../src/converge/status/status.js";
import { loadInventory } from "../../src/inventory/load.js";
import { ConnectionPool } from "../../src/ssh/pool.js";

const owner = { token: "direct", name: "direct", stack: "test" };

/** The host as the project's inventory now declares it. */
export function targetNamed(project, name) {
  project.declare();
  Object.assign(process.env, { TEST_API_KEY: project.env.TEST_API_KEY });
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

async function connected(target, work, { pool = new ConnectionPool(), progress } = {}) {
  try {
    return await work(target, { root: "/", connect: pool.connect, progress });
  } finally {
    await pool.close();
  }
}

/** `options` takes `leaving`, a `progress` listener, and a `pool`, whose closing is the loss of the controller. */
export function applyNow(target, { leaving, ...options } = {}) {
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
