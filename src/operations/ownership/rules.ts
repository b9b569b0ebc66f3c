// Whether a name may change the machine that it leads to. Nothing here touches a host or the state.
import { type Inventory } from "../../inventory/load.js";
import type { Owner } from "../../converge/manifest.js";
import { FleetError } from "../../errors.js";
import { fleetIdFile } from "../../fleet-id.js";

/** Tells one account on one machine from another. Pulumi's state keeps it for each resource. */
export interface Location {
  /** `user@hostname:port`, as ssh resolves it. */
  address: string;
  /** A hash of the manifest's salt, which lasts through every change of owner. */
  manifest?: string;
  /** A hash of the system's own id, which a copied home folder does not bring along. */
  machine?: string;
}

/** A machine that was wiped or rebuilt at the same address counts as the same: nothing runs on elsewhere. */
export function isSameMachine(was: Location, now: Location, ownsManifest: boolean): boolean {
  if (was.address === now.address) return true;
  if (was.machine && now.machine && was.machine !== now.machine) return false;
  return ownsManifest || (was.manifest !== undefined && was.manifest === now.manifest);
}

export function movedAway({ name, inInventory }: { name: string; inInventory?: boolean }, was: Location): FleetError {
  return new FleetError(
    `${name} now leads to another machine or account. What was applied at ${was.address} would run on there, with its secrets.`,
    inInventory
      ? `put its ssh and user back. To carry the agent over, declare the new machine under another name, run \`hermes-fleet move\`, and \`hermes-fleet retire ${name}\`. If the old machine is gone for good, run \`hermes-fleet forget ${name}\`.`
      : `put its ssh and user back, or replace the resource, with --replace or replaceOnChanges. If the old machine is gone for good, run \`hermes-fleet forget ${name}\`.`,
  );
}

export interface Claimant {
  name: string;
  fleet?: string;
  /** The command only reads, so it may go on when the fleet's identity is uncertain. */
  isReadOnly?: boolean;
}

/** Whether a manifest is this fleet's, as far as can be told without the state. */
export function isOfFleet(owner: Owner, { name, fleet, isReadOnly }: Claimant): boolean {
  if (owner.fleet && fleet) return owner.fleet === fleet;
  return owner.name === name && (!owner.fleet || Boolean(isReadOnly ?? owner.handedOver));
}

export function anotherFleet(owner: Owner): FleetError {
  const ownId = owner.fleet ? ` If this is that fleet's repository, write ${owner.fleet} in ${fleetIdFile}.` : "";
  return new FleetError(
    `this machine belongs to another fleet, as ${owner.name} in stack ${owner.stack}.`,
    `check where ssh leads. To take the host from that fleet, set adopt: true.${ownId}`,
  );
}

export function anotherName(owner: Owner, name: string): FleetError {
  return new FleetError(
    `this machine is also declared as ${owner.name}, which was last applied to it.`,
    `correct the ssh of ${owner.name} or ${name}. To pass a name on to another machine, rename its host in one apply, and use the name again in the next.`,
  );
}

export function isRemovable(name: string, { hosts, removed = [] }: Inventory): boolean {
  return removed.includes(name) || hosts.some((host) => host.name === name);
}
