// What `local.Command` runs. Its create and update are alike, since the host's own record says which script is due.
import { randomUUID } from "node:crypto";
import { Host, type Controller } from "../../converge/host.js";
import { FleetError, UnreachableError } from "../../errors.js";
import type { HostResult } from "../../events.js";
import { inventoryAt } from "../../inventory/on-demand.js";
import { requireApprovedRemoval } from "../../operations/approval/of-run.js";
import { prepareAccount } from "../../operations/create-account.js";
import { resultOfError } from "../../operations/host-status.js";
import { requireRemovable, successorOf } from "../../operations/ownership/removal.js";
import { targetFrom } from "../provider/inputs.js";
import { commandName, installerOf, jobFormat, type Job } from "./job.js";
import { install, uninstall } from "./run.js";

export interface Outcome {
  result?: HostResult;
  /** Printed, and so handed back to the next update or delete. A replacement gets a new one. */
  token?: string;
  /** The resource's step fails. An error that only leaves a host pending does not fail it. */
  fails?: boolean;
}

export async function carryOut(verb: string, job: Job, controller: Controller, token?: string): Promise<Outcome> {
  try {
    if (job.format > jobFormat)
      throw new FleetError("This stack was written by a newer hermes-fleet.", "upgrade it here.");
    if (verb !== "delete") return await converge(job, controller, token);
    // Without a token it never reached the host.
    return { result: token ? await remove(job, controller, token) : undefined };
  } catch (error) {
    return { result: resultOfError(job.host, error, true), fails: true };
  }
}

async function converge(job: Job, controller: Controller, earlier?: string): Promise<Outcome> {
  if (!job.run) return { token: earlier };
  const [target, token] = [targetFrom(job), earlier ?? randomUUID()];
  let host: Host | undefined;
  try {
    const prepared = await prepareAccount(target, controller);
    host = await Host.connect(target, controller);
    const result = await install(host, job, token, job.run);
    return { result: { ...result, changes: [...prepared, ...result.changes] }, token };
  } catch (error) {
    const result = resultOfError(target, error);
    if (!(job.mayWait || result.status === "away") || (host && result.status === "failed")) throw error;
    return { result, token: host ? token : earlier };
  }
}

async function remove(job: Job, controller: Controller, token: string): Promise<HostResult | undefined> {
  const [name] = installerOf(job);
  const { host: was, stack } = job;
  const successor = await successorOf(was, stack, controller.root);
  if (successor?.spec.installers?.[name]) return undefined;
  if (!successor) await requireRemovable(was, controller.root);
  if (was.inInventory) requireApprovedRemoval(stack, commandName(was.name, name));
  const inventory = was.inInventory ? await inventoryAt(controller.root) : undefined;
  const entry = successor ?? inventory?.hosts.find((one) => one.name === was.name);
  // Its address may have changed in the same edit.
  const login = entry ? { ssh: entry.spec.ssh, admin: entry.spec.admin, sshConfig: inventory?.sshConfig } : was.login;
  try {
    const host = await Host.connect({ ...targetFrom(job), login }, controller);
    const despiteHold = inventory !== undefined && !entry;
    return await uninstall(host, job, { owns: ({ owner }) => owner.token === token, despiteHold });
  } catch (error) {
    if (!(error instanceof UnreachableError)) throw error;
    const next = `apply again when it is back. If it is gone for good, run \`hermes-fleet forget ${was.name}\`.`;
    throw new UnreachableError(`installer ${name} is yet to be removed. ${error.problem}`, next);
  }
}
