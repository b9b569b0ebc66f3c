// A bot's credential can have one user: two gateways that share one take each other's messages.
import { agentsInService } from "../../components/profiles/layout.js";
import type { Host } from "../../components/spec/feature.js";
import { FleetError } from "../errors.js";
import { canonical } from "../hash.js";
import { declaredChannels } from "../hermes/channels.js";
import { isSecretRef, type SecretSource } from "../secrets/reference.js";
import type { Resolution } from "../secrets/resolve.js";

/** One agent's use of one such credential. It is plain data, and contains a value only if the inventory does. */
export interface Claim {
  host: string;
  stack?: string;
  profile: string;
  channel: string;
  /** The dotted key in the host's spec where a clash is reported. */
  key: string;
  identity: unknown[];
}

/** The claims of every agent that is not parked. */
export function claimsOf(hosts: readonly Host[]): Claim[] {
  return hosts.flatMap(({ name: host, stack, spec }) =>
    agentsInService(spec).flatMap(({ profile, prefix, settings }) =>
      declaredChannels(settings, spec.hermes.version).flatMap(({ name: channel, identity, lockedBy = [] }) => {
        const [variable] = lockedBy;
        const key = prefix + (variable && variable in settings.env ? `env.${variable}` : `config.platforms.${channel}`);
        return identity.length > 0 ? [{ host, stack, profile, channel, key, identity }] : [];
      }),
    ),
  );
}

/** Each claim that repeats an earlier one, as far as references and literal values show. */
export function clashesByReference(claims: Claim[]): [Claim, message: string][] {
  // Each stack has a Pulumi config of its own, so there one name can mean two values.
  const scoped = (part: unknown, { stack }: Claim): unknown =>
    isSecretRef(part) && "pulumi" in part.secret ? [stack, part] : part;
  return clashes(claims.map((claim) => [claim, claim.identity.map((part) => scoped(part, claim))]));
}

/**
 * The same by value, for two references that lead to one credential. A claim whose secret cannot be had here is left
 * out, and so is one on another stack's Pulumi config than `stack`'s.
 */
export async function clashByValue(
  claims: Claim[],
  resolver: { resolve(source: SecretSource): Promise<Resolution> },
  stack?: string,
): Promise<FleetError | undefined> {
  const valueOf = async (part: unknown, claim: Claim): Promise<unknown> => {
    if (!isSecretRef(part)) return part;
    if ("pulumi" in part.secret && claim.stack !== stack) return undefined;
    const resolution = await resolver.resolve(part.secret);
    return "value" in resolution ? resolution.value.trim() : undefined;
  };
  const identityOf = (claim: Claim) => Promise.all(claim.identity.map((part) => valueOf(part, claim)));
  const resolved = await Promise.all(claims.map(async (claim): Promise<Known> => [claim, await identityOf(claim)]));
  const found = clashes(resolved.filter(([, identity]) => !identity.includes(undefined)));
  if (found.length === 0) return undefined;
  const lines = found.map(([{ host, key }, message]) => `${host}: ${key} ${message}`);
  return new FleetError(["a credential has two users, so nothing was changed:", ...lines].join("\n    "));
}

type Known = [Claim, identity: unknown[]];

function clashes(known: Known[]): [Claim, string][] {
  const owners = new Map<string, Claim>();
  return known.flatMap(([claim, identity]): [Claim, string][] => {
    const id = canonical([claim.channel, identity.map((part) => (typeof part === "number" ? `${part}` : part))]);
    const owner = owners.get(id);
    if (!owner) owners.set(id, claim);
    if (!owner) return [];
    const message =
      `is the ${claim.channel} credential that profile ${owner.profile} on ${owner.host} uses too, ` +
      "and it can have only one user; give each its own, or park one";
    return [[claim, message]];
  });
}
