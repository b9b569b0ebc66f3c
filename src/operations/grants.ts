import {
  permissionNames,
  permissions,
  type Client,
  type Grants,
  type Permission,
} from "../../components/tcc/host/clients.js";
import { grantProbes, grantTitle, readGrants, type Grant } from "../../components/tcc/host/grants.js";
import { Host, ScriptError } from "../converge/host.js";
import { observeIdentified } from "../converge/identity.js";
import { withLock } from "../converge/lock.js";
import { writeReceipt } from "../converge/receipts.js";
import { FleetError, messageOf } from "../errors.js";
import { sh } from "../shell.js";

/** A Mac's grants, in one round trip. It takes no lock and writes nothing. */
export async function grantsOn(host: Host, grants?: Grants): Promise<Grant[]> {
  const observed = await observeIdentified(host, [...grantProbes(host.target, grants)]);
  return readGrants(host.target, observed, grants);
}

/**
 * Makes a Mac forget one app's stale grants, or the one that is named, whatever its state. Returns those grants as
 * they are afterwards.
 */
export async function resetGrants(host: Host, client: Client, bundleId: string, named?: Permission): Promise<Grant[]> {
  const found = await grantsOn(host, { [client]: named ? [named] : permissionNames });
  const chosen = found.filter(({ state }) => named ?? state === "stale").map(({ permission }) => permission);
  if (chosen.length === 0) return [];
  return withLock(host, async (run) => {
    const entry = { run, action: "tcc reset" };
    const changes = chosen.map(
      (key) => ({ kind: "grant", item: bundleId, key, action: "remove", cause: "pending" }) as const,
    );
    await writeReceipt(host, { ...entry, outcome: "started", changes });
    try {
      for (const permission of chosen) await forget(host, permission, bundleId);
      const after = await grantsOn(host, { [client]: chosen });
      const left = after.find(({ state }) => state !== "unknown");
      if (left) throw new FleetError(`tccutil reported success, but ${grantTitle(left)} is still ${left.state}.`);
      await writeReceipt(host, { ...entry, outcome: "confirmed" });
      return after;
    } catch (error) {
      await writeReceipt(host, { ...entry, outcome: "failed", problem: messageOf(error) });
      throw error;
    }
  });
}

/** Without the bundle id, tccutil would reset every app. Some Macs allow it to root alone. */
async function forget(host: Host, permission: Permission, bundleId: string): Promise<void> {
  const { title, service } = permissions[permission];
  const [doing, script] = [`resetting ${title}`, sh`tccutil reset ${service} ${bundleId}`];
  await host.run(doing, script).catch((error: unknown) => {
    if (!(error instanceof ScriptError && host.hasAdmin)) throw error;
    return host.runAsRoot(doing, script);
  });
}
