// Puts back the credentials that `withoutLiterals` kept out of a resource's inputs.
import { FleetError } from "../../errors.js";
import { canonical } from "../../hash.js";
import { inventoryAt } from "../../inventory/on-demand.js";
import { splitTarget, type Inputs } from "./inputs.js";

/**
 * Inputs to work on a host with, never to store. Those of an earlier run have no values left to put back, so a refresh
 * looks at the host as the inventory has it now; `mustMatch` refuses that.
 */
export async function withLiterals(inputs: Inputs, root: string, mustMatch = false): Promise<Inputs> {
  if (!inputs.host.hasLiterals) return inputs;
  const [inventory, { targetIn }, { withoutLiterals }] = await Promise.all([
    inventoryAt(root),
    import("../../../components/declare.js"),
    import("../../../components/spec/literals.js"),
  ]);
  const entry = inventory.hosts.find(({ name }) => name === inputs.host.name);
  const declaredBy = (spec: NonNullable<typeof entry>["spec"]): Inputs["declared"] => {
    const { installers: _, ...target } = targetIn(inventory, { name: inputs.host.name, spec });
    return splitTarget(target).declared;
  };
  const masked = entry && withoutLiterals(entry.spec);
  if (mustMatch && (!masked || canonical(declaredBy(masked.spec)) !== canonical(inputs.declared))) {
    throw new FleetError("the inventory was edited during this run.", "apply again.");
  }
  if (!entry || !masked) return inputs;
  // Beside the secrets, so that the redactor knows them.
  const secrets = {
    ...inputs.secrets,
    ...Object.fromEntries(masked.literals.map((text, index) => [`literal ${index}`, text])),
  };
  return { ...inputs, declared: declaredBy(entry.spec), secrets };
}
