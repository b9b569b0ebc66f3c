// Pulumi deletes last, and knows one stack at a time. These rules keep a rename, a move or a lost file from tearing a
// host down.
import { machineOf } from "../../../components/spec/account.js";
import { Host, replaceFile, type Controller, type Target } from "../../converge/index.js";
import { withLock } from "../../converge/lock.js";
import { formatManifest, manifestPath, type Manifest } from "../../converge/manifest.js";
import { FleetError } from "../../errors.js";
import { fleetIdOf } from "../../fleet-id.js";
import type { Inventory, InventoryHost } from "../../inventory/load.js";
import { inventoryAt } from "../../inventory/on-demand.js";
import type { HostInput } from "../../pulumi/provider/inputs.js";
import { addressOf, isAt, locate } from "./locate.js";
import { isRemovable, movedAway, type Location } from "./rules.js";

export function accountOf({ name, spec }: InventoryHost, { sshConfig }: Inventory, scope: string): Target {
  return { name, scope, login: { ssh: spec.ssh, sshConfig }, machine: machineOf(spec) };
}

/** The inventory entry, under another name or in another stack, that this machine now belongs to. */
export async function successorOf(host: HostInput, stack: string, root: string): Promise<InventoryHost | undefined> {
  if (!host.inInventory) return undefined;
  const inventory = await inventoryAt(root);
  const namesake = inventory.hosts.find(({ name }) => name === host.name);
  if (namesake) return namesake.stack === stack ? undefined : namesake;

  const sameUser = inventory.hosts.filter(({ spec }) => machineOf(spec).user === host.machine.user);
  const [own, ...others] = await Promise.all(
    [host, ...sameUser.map((one) => accountOf(one, inventory, host.scope))].map((one) => addressOf(one, root)),
  );
  return sameUser[others.indexOf(own!)];
}

/** With nobody to see the preview, a host that is merely missing from the inventory may be a mistake. */
export async function requireRemovable({ name, inInventory }: HostInput, root: string): Promise<void> {
  if (!inInventory || isRemovable(name, await inventoryAt(root))) return;
  throw new FleetError(
    "the inventory no longer has this host, and does not list it under removed, so it was left running.",
    `put its entry back, or add "removed: [${name}]" to the inventory, or run up without --yes.`,
  );
}

/** A stack lets go of a host only if the entry that takes it over leads to the same machine. */
export async function release(
  input: HostInput,
  { id, location }: { id: string; location: Location },
  successor: InventoryHost,
  controller: Controller,
): Promise<void> {
  const account = accountOf(successor, await inventoryAt(controller.root), input.scope);
  const connect = (): Promise<Host> => Host.connect(account, controller);
  const hasMoved = (await addressOf(account, controller.root)) !== location.address;
  if (hasMoved && !(await isAt(await connect(), location, id))) throw movedAway(input, location);
  // A host that is away, or is being taken over this minute, must not keep this stack from letting go.
  await connect()
    .then((host) => handOver(host, id, successor))
    .catch(() => undefined);
}

/**
 * Once this stack has let go, no state knows the host. Unless both the manifest and this clone have the fleet's
 * identity, the successor could then not show that the host is its own, so the manifest is told the successor's name.
 */
async function handOver(host: Host, token: string, { name, stack }: InventoryHost): Promise<void> {
  const { layout, target, controller } = host;
  const hasIdentity = Boolean(await fleetIdOf(controller.root));
  const needsIt = (manifest?: Manifest): manifest is Manifest =>
    manifest?.owner.token === token && !(hasIdentity && manifest.owner.fleet);
  if (!needsIt((await locate(host)).manifest)) return;
  await withLock(host, async () => {
    const { manifest } = await locate(host);
    if (!needsIt(manifest)) return;
    const content = formatManifest({ ...manifest, owner: { ...manifest.owner, name, stack, handedOver: true } });
    await host.run("handing the host over", replaceFile(manifestPath(layout, target.scope), content));
  });
}
