// Applies a project's inventory in this process. It is what `up` does to a host, without the cost of Pulumi's engine.
import { vi } from "vitest";
import { targetIn } from "../../components/declare.js";
import { apply } from "../../src/converge/apply.js";
import { driftOf, type Drift } from "../../src/converge/drift.js";
import { Host, routeTo, type Controller } from "../../src/converge/host.js";
import { messageOf } from "../../src/errors.js";
import { loadInventory } from "../../src/inventory/load.js";
import { ConnectionPool } from "../../src/ssh/pool.js";
import type { Project } from "./project.js";

const owner = { token: "direct", name: "direct", stack: "direct" };

async function reach<T>(project: Project, name: string, work: (...args: Parameters<typeof driftOf>) => Promise<T>) {
  project.declare();
  const inventory = loadInventory(project.root);
  const host = inventory.hosts.find((one) => one.name === name)!;
  const pool = new ConnectionPool();
  try {
    return await work(targetIn(inventory, host), { root: project.root, connect: pool.connect });
  } finally {
    await pool.close();
  }
}

export function applyTo(project: Project, { name }: { name: string }, progress?: Controller["progress"]) {
  return reach(project, name, async (target, controller) =>
    apply(await Host.connect(target, { ...controller, progress }), { owner }),
  );
}

/** The message of an apply that has to fail. */
export function refusalOf(project: Project, host: { name: string }): Promise<string> {
  return applyTo(project, host).then(() => Promise.reject(new Error("the apply succeeded")), messageOf);
}

export function driftOn(project: Project, { name }: { name: string }): Promise<Drift> {
  return reach(project, name, driftOf);
}

export function roundTripsOfDrift(project: Project, { name }: { name: string }): Promise<number> {
  return reach(project, name, async (target, controller) => {
    const run = vi.spyOn(await controller.connect(routeTo(target, controller.root)), "run");
    await driftOf(target, controller);
    return run.mock.calls.length;
  });
}
