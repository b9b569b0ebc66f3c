import { FleetError } from "../../errors.js";
import { defaultProfile } from "../../hermes/profile-folders.js";
import type { InventoryHost } from "../../inventory/load.js";
import { move } from "../../operations/restore/move.js";
import { confirm } from "../confirm.js";
import { agentOn, isParked, reportOf, withHosts, type ReplaceOptions } from "../replacing.js";
import type { Report } from "../run.js";
import { select } from "../selection.js";

export async function run(options: ReplaceOptions, names: string[]): Promise<Report> {
  const { profile, yes } = options;
  if (options.host || options.stack)
    throw new FleetError("move takes its two hosts by name.", "leave out --host and --stack.");
  const { inventory } = select({});
  const [from, to] = names.map((name) => {
    const host = inventory.hosts.find((one) => one.name === name);
    if (!host) throw new FleetError(`There is no host called ${name} in the inventory.`);
    return host;
  }) as [InventoryHost, InventoryHost];
  requireMovable(from, to, profile);
  if (!yes) await confirm(`Stop ${to.name}, and replace ${agentOn(profile)} with that of ${from.name}?`);

  return withHosts(inventory, [from, to], async ([source, destination]) => {
    const moved = await move(source!, destination!, { profile, stack: to.stack, approve: () => Promise.resolve() });
    moved.notes.push(`${from.name} keeps its copy of the data, and must stay parked`);
    return reportOf(to.name, "moved", moved);
  });
}

function requireMovable(from: InventoryHost, to: InventoryHost, profile?: string): void {
  const isSecondary = profile !== undefined && profile !== defaultProfile;
  if (from === to) throw new FleetError("An agent cannot be moved to the host that it is on.");
  if (!isParked(from, profile)) {
    const where = isSecondary ? `the profile ${profile} of ${from.name}` : from.name;
    throw new FleetError(
      `${from.name}: the agent is not parked, so two gateways would answer for it.`,
      `set "parked: true" for ${where}, run "hermes-fleet up --host ${from.name}", and move again.`,
    );
  }
  if (isSecondary && !Object.hasOwn(to.spec.profiles, profile)) {
    throw new FleetError(
      `${to.name} declares no profile ${profile}.`,
      "add it there in the inventory, and move again.",
    );
  }
}
