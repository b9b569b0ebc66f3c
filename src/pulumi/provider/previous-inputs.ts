// Once a key is dropped, only the old inputs say which server to tell, and with which secret. The host cannot be asked.
import { sourcesIn } from "../../converge/secrets.js";
import { canonical } from "../../hash.js";
import { withdrawable, type PreviousDeclaration } from "../../operations/withdraw.js";
import type { State } from "./codec.js";
import type { Inputs } from "./inputs.js";

interface Remembered {
  inputs: Inputs;
  formers?: PreviousDeclaration[];
}

/** What an update must withdraw, and its inputs with the secrets that this takes. Both are kept while it is pending. */
export function withFormers(before: Remembered, inputs: Inputs): Remembered {
  const formerOf = ({ host, declared }: Inputs): PreviousDeclaration => ({
    name: host.name,
    declared: withdrawable(declared),
  });
  const all = [...(before.formers ?? []), formerOf(before.inputs)];
  const distinct = new Map(all.map((former) => [canonical(former), former]));
  distinct.delete(canonical(formerOf(inputs)));
  const formers = [...distinct.values()].filter(({ declared }) => Object.keys(declared).length > 0);
  if (formers.length === 0) return { inputs };

  const needed = sourcesIn(formers).flatMap((source) => ("pulumi" in source ? [source.pulumi] : []));
  const kept = Object.entries(before.inputs.secrets ?? {}).filter(([key]) => needed.includes(key));
  const secrets = kept.length > 0 ? { ...Object.fromEntries(kept), ...inputs.secrets } : inputs.secrets;
  return { inputs: { ...inputs, secrets }, formers };
}

/** The profiles that a host has had, and that its new inputs lack. */
export function profilesLeft({ inputs: before, formerProfiles = [] }: State, inputs: Inputs): string[] | undefined {
  const namesIn = ({ declared }: Inputs): string[] => Object.keys(declared.profiles?.states ?? {});
  const left = [...new Set([...formerProfiles, ...namesIn(before)])].filter((name) => !namesIn(inputs).includes(name));
  return left.length > 0 ? left : undefined;
}
