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
import { withReceipts } from "../converge/receipts.js";
import { FleetError } from "../errors.js";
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
  const isOwn = (grant: Grant): boolean => grant.client === client;
  const chosen = found.flatMap((one) => (isOwn(one) && (named ?? one.state === "stale") ? one.permission : []));
  if (chosen.length === 0) return [];
  const change = { kind: "grant", item: bundleId, action: "remove", cause: "pending" } as const;
  const changes = chosen.map((key) => ({ ...change, key }));
  let after: Grant[] = [];
  await withLock(host, (run) =>
    withReceipts(host, { run, action: "tcc reset", changes }, async () => {
      for (const permission of chosen) await forget(host, permission, bundleId);
      after = (await grantsOn(host, { [client]: chosen })).filter(isOwn);
      const left = after.find(({ state }) => state !== "unknown");
      if (left) throw new FleetError(`tccutil reported success, but ${grantTitle(left)} is still ${left.state}.`);
    }),
  );
  return after;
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
