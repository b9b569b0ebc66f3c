import { declaredAgents } from "../../components/agents/declared.js";
import { takeTurn, type Turn, type TurnOptions } from "../../components/agents/host/turn.js";
import type { Target } from "../converge/declaration.js";
import { gatewaysOf } from "../converge/gateway/declared.js";
import { describeHolds, readHolds } from "../converge/hold.js";
import type { Controller } from "../converge/host.js";
import { FleetError } from "../errors.js";
import { redactingErrors } from "./inspect.js";
import { examine } from "./preview.js";

/** One turn with one agent. It refuses an agent that is meant to be off, since a turn could start a Hermes for it. */
export async function ask(
  target: Target,
  controller: Controller,
  profile: string,
  options: TurnOptions,
): Promise<Turn> {
  const agents = declaredAgents(target);
  const agent = agents.find((one) => one.profile === profile);
  if (!agent) {
    throw new FleetError(
      `it has no profile ${profile}.`,
      `name one of ${agents.map((one) => one.profile).join(", ")}.`,
    );
  }
  if (agent.isParked)
    throw new FleetError(`profile ${profile} is parked.`, "remove parked from the inventory, and apply.");

  const [{ observed, manifests, ownerError }, host] = await examine(target, controller, { vendors: false });
  if (ownerError) throw host.redacted(ownerError);
  // After a `rollback` the agent serves, and only applies are held.
  const stops = readHolds(host.layout, observed).filter(
    (hold) => hold.action === "stop" && (hold.profile ?? profile) === profile,
  );
  if (stops.length > 0) {
    const next = `lift the hold with: hermes-fleet start --host ${target.name}`;
    throw host.redacted(new FleetError(`it is held: ${describeHolds(stops)}.`, next));
  }
  // The host may be behind the inventory, and then the agent is reached as it was last applied.
  const { services, keys } = manifests.own?.applied ?? {};
  const gateway = gatewaysOf({ services }).find(
    ({ role }) => role.home === agent.folder || role.profiles?.includes(profile),
  );
  if (!keys?.[`${agent.folder}/config.yaml`] || !gateway) {
    throw new FleetError(
      `profile ${profile} is not in service there.`,
      `run \`hermes-fleet up --host ${target.name}\`.`,
    );
  }
  return redactingErrors(host, takeTurn(host, { ...agent, gateway }, options));
}
