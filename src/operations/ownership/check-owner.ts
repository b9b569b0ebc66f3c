// Gathers what the rules need, from the inventory and the state. Most runs need neither.
import type { Controller, Host } from "../../converge/host.js";
import type { Owner } from "../../converge/manifest.js";
import { catchingAsync, FleetError } from "../../errors.js";
import { fleetIdOf } from "../../fleet-id.js";
import { inventoryAt } from "../../inventory/on-demand.js";
import { peekAtState } from "../../pulumi/engine/state.js";
import { anotherFleet, anotherName, isOfFleet } from "./rules.js";

export interface Caller {
  /** The ID of the resource that asks, if one does. */
  token?: string;
  isReadOnly?: boolean;
  /** Whether another host or resource still has this name. By default the inventory says. */
  declares?: (name: string) => boolean;
}

/** Why this host may not be changed under its name, or by this fleet. */
export async function ownerRefusal(
  { target: { name, adopt }, controller: { root } }: Host,
  owner: Owner | undefined,
  { token, isReadOnly, declares }: Caller = {},
): Promise<FleetError | undefined> {
  if (!owner || owner.token === token) return undefined;
  const fleet = owner.fleet && (await fleetIdOf(root));
  const isOurs = isOfFleet(owner, { name, fleet, isReadOnly }) || (await stateHas(root, owner.token));
  if (!isOurs && !adopt) return anotherFleet(owner);
  if (!isOurs || owner.name === name) return undefined;
  const isDeclared = declares?.(owner.name) ?? (await inventoryAt(root)).hosts.some((one) => one.name === owner.name);
  return isDeclared ? anotherName(owner, name) : undefined;
}

/** For a command that works on the inventory's hosts without the engine. */
export function ownerCheck(caller: Caller = {}): Controller["checkOwner"] {
  return (host, { own }) => catchingAsync(FleetError, ownerRefusal(host, own?.owner, caller));
}

async function stateHas(root: string, token: string): Promise<boolean> {
  return [...(await peekAtState(root)).values()].some(({ resources = [] }) => resources.some(({ id }) => id === token));
}
