// Pulumi deletes last, and knows one stack at a time. These rules keep a rename or a move from tearing a host down.
import { machineOf } from "../../components/account.js";
import type { Target } from "../converge/declaration.js";
import { Host, routeTo, type Controller } from "../converge/host.js";
import { manifestProbes, readManifests, type Manifest } from "../converge/manifest.js";
import { observe } from "../converge/observe.js";
import { FleetError, messageOf } from "../errors.js";
import { canonical } from "../hash.js";
import type { Inventory, InventoryHost } from "../inventory/load.js";
import { endpointOf } from "../ssh/connect.js";
import type { HostInput } from "./inputs.js";

let loaded: Promise<Inventory> | undefined;

// Loaded on demand: most runs neither delete nor adopt anything.
export function inventoryAt(root: string): Promise<Inventory> {
  return (loaded ??= import("../inventory/load.js").then(({ loadInventory }) => loadInventory(root)));
}

function locate({ name, spec }: InventoryHost, { sshConfig }: Inventory, scope: string): Target {
  return { name, scope, login: { ssh: spec.ssh, sshConfig }, machine: machineOf(spec) };
}

/** The inventory entry, under another name or in another stack, that this machine now belongs to. */
export async function heirOf(host: HostInput, stack: string, root: string): Promise<InventoryHost | undefined> {
  if (!host.inInventory) return undefined;
  const inventory = await inventoryAt(root);
  const namesake = inventory.hosts.find(({ name }) => name === host.name);
  if (namesake) return namesake.stack === stack ? undefined : namesake;

  const endpoint = async (target: HostInput): Promise<string> => canonical(await endpointOf(routeTo(target, root)));
  const sameUser = inventory.hosts.filter(({ spec }) => machineOf(spec).user === host.machine.user);
  const [own, ...others] = await Promise.all(
    [host, ...sameUser.map((one) => locate(one, inventory, host.scope))].map(endpoint),
  );
  return sameUser[others.indexOf(own!)];
}

/** Refuses a takeover while the previous name is still declared and still leads to this machine. */
export async function requireAbandoned(manifest: Manifest, host: HostInput, controller: Controller): Promise<void> {
  if (!host.inInventory || manifest.owner.name === host.name) return;
  const inventory = await inventoryAt(controller.root);
  const previous = inventory.hosts.find(({ name }) => name === manifest.owner.name);
  if (!previous) return;

  const next = `correct the ssh of ${previous.name} or ${host.name}, or remove one of them.`;
  const theirs = await manifestOf(locate(previous, inventory, host.scope), controller).catch((error: unknown) => {
    throw new FleetError(
      `this machine was last applied as ${previous.name}, which could not be checked: ${messageOf(error)}`,
      next,
    );
  });
  if (theirs?.salt === manifest.salt) throw new FleetError(`this machine is also declared as ${previous.name}.`, next);
}

async function manifestOf(target: Target, controller: Controller): Promise<Manifest | undefined> {
  const host = await Host.connect(target, controller);
  return readManifests(host.layout, target.scope, await observe(host, manifestProbes(host.layout, target.scope))).own;
}
