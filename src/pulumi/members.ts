// The inventory's hosts as resources, and the rules of a rollout. `Fleet` and the inline program both follow these.
import { targetIn } from "../../components/declare.js";
import { inWaves } from "../../components/rollout/render.js";
import type { HostSpec } from "../../components/spec/feature.js";
import { withoutLiterals } from "../../components/spec/literals.js";
import type { Items } from "../converge/declaration.js";
import type { Override } from "../converge/host.js";
import type { Inventory, InventoryHost } from "../inventory/load.js";
import { isSkipReason } from "../operations/host-status.js";
import { splitTarget, type Inputs } from "./provider/inputs.js";

export interface Member extends Pick<Inputs, "host" | "declared"> {
  /** With its written-out credentials blanked. */
  spec: HostSpec;
  /** Apart from `declared`, since each is a resource of its own. */
  installers: NonNullable<Items["installers"]>;
  canary: boolean;
  waveSize?: number;
}

/** A host's result so far. After `failed`, its later resources are not registered; with `pending`, they do not run. */
export interface HostOutcome {
  failed?: true;
  pending?: string;
}

export function memberOf(inventory: Inventory, host: InventoryHost, overrides: Override[]): Member {
  const { spec, literals } = withoutLiterals(host.spec);
  const { installers = {}, ...target } = targetIn(inventory, { ...host, spec });
  const inputs = splitTarget(target);
  inputs.host.inInventory = true;
  if (literals.length > 0) inputs.host.hasLiterals = true;
  const canary = host.spec.canary && !overrides.includes("canaries");
  return { ...inputs, spec, installers, canary, waveSize: host.spec.rollout.waveSize };
}

/** The canaries, then each wave. */
export function inTurns<Host extends Pick<Member, "canary" | "waveSize">>(hosts: Host[]): Host[][] {
  return [hosts.filter(({ canary }) => canary), ...inWaves(hosts.filter(({ canary }) => !canary))];
}

/** Why the rollout stops after this wave, if it does. An unreachable host passes, unless it is a canary. */
export async function waveProblem<Host extends Pick<Member, "host" | "canary">>(
  wave: Host[],
  outcomeOf: (member: Host) => Promise<HostOutcome>,
  serves: (canary: Host) => Promise<boolean>,
): Promise<string | undefined> {
  const passed = await Promise.all(
    wave.map(async (member) => {
      const { failed, pending } = await outcomeOf(member);
      return !failed && (!member.canary || ((await serves(member)) && !pending));
    }),
  );
  const failed = wave.filter((_, index) => !passed[index]).map(({ host }) => host.name);
  return failed.length > 0 ? `The rollout stopped at ${failed.join(", ")}. No later host was changed.` : undefined;
}

/** An unreachable host must not block the others, so the run fails for it only after every host has finished. */
export function pendingProblem(outcomes: [name: string, HostOutcome][]): string | undefined {
  const names = outcomes.flatMap(([name, { pending }]) => (pending && !isSkipReason(pending) ? name : []));
  return names.length > 0 ? `Not applied: ${names.join(", ")}. A later run catches up.` : undefined;
}
