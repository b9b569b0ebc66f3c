// A profile that is cut from one host and pasted under another would start there with no memory.
import { expand } from "../../../components/spec/fields.js";
import { foldersIn, foldersProbe, Host, observe } from "../../converge/index.js";
import { catchingAsync, FleetError, UnreachableError } from "../../errors.js";
import { parkedFolder, servedFolder } from "../../hermes/profile-folders.js";
import type { Inventory, InventoryHost } from "../../inventory/load.js";
import { inventoryAt } from "../../inventory/on-demand.js";
import { peekAtHosts, type Recorded } from "../../pulumi/engine/state.js";
import { accountOf } from "./removal.js";

const serves = ({ spec }: InventoryHost, profile: string): boolean =>
  Object.hasOwn(spec.profiles, profile) && !spec.parked && !spec.profiles[profile]!.parked;

/**
 * The hosts from which `profile` may be coming to `to`. A name that several hosts serve is a kind of agent, and not one
 * agent, so then only a host that gives it up in this very change counts.
 */
export function possibleOrigins(
  profile: string,
  to: string,
  hosts: InventoryHost[],
  recorded: Pick<Recorded, "inputs" | "formerProfiles">[],
): InventoryHost[] {
  const others = hosts.filter(({ name }) => name !== to);
  const isUnique = !others.some((host) => serves(host, profile));
  const records = new Map(recorded.map((record) => [record.inputs.host.name, record]));
  return others.filter((host) => {
    const { inputs, formerProfiles = [] } = records.get(host.name) ?? {};
    const states = inputs?.declared.profiles?.states ?? {};
    if (Object.hasOwn(host.spec.profiles, profile)) return isUnique && !serves(host, profile);
    return Object.hasOwn(states, profile) || (isUnique && formerProfiles.includes(profile));
  });
}

/** Refuses to make one of these profiles anew while another host has its data. */
export async function movedProfileRefusal(host: Host, profiles: string[]): Promise<FleetError | undefined> {
  if (profiles.length === 0) return undefined;
  const { target, controller } = host;
  const [inventory, recorded] = await Promise.all([inventoryAt(controller.root), peekAtHosts(controller.root)]);
  for (const profile of profiles) {
    for (const origin of possibleOrigins(profile, target.name, inventory.hosts, recorded)) {
      const folder = await folderOn(origin, profile, inventory, host);
      if (!folder) continue;
      return new FleetError(
        `profile ${profile} would start here with no memory. Its data is on ${origin.name}, in ${folder}.`,
        `run \`hermes-fleet up --host ${origin.name}\`, and then \`hermes-fleet move ${origin.name} ${target.name} --profile ${profile}\`. For a new agent, choose another name.`,
      );
    }
  }
  return undefined;
}

/** The profile's folder on `origin`. An unreachable host is assumed to have it. */
async function folderOn(
  origin: InventoryHost,
  profile: string,
  inventory: Inventory,
  { target, controller }: Host,
): Promise<string | undefined> {
  const account = accountOf(origin, inventory, target.scope);
  const home = expand(origin.spec.hermes.home, account.machine.home);
  const reading = Host.connect(account, controller).then((host) => observe(host, [foldersProbe(home)]));
  const observed = await catchingAsync(UnreachableError, reading);
  if (observed instanceof UnreachableError) return `${home}/profiles`;
  const found = foldersIn(home, observed);
  return [parkedFolder(home, profile), servedFolder(home, profile)].find((place) => found.includes(place));
}
