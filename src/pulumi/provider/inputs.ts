// What passes between the components and the provider, and what Pulumi's state keeps of it.
import type { Items, Target } from "../../converge/declaration.js";
import { canonical } from "../../hash.js";
import type { Claim } from "../../inventory/single-owner.js";
import { isMap, mapDefined } from "../../json.js";
import type { SecretRef } from "../../secrets/reference.js";

export const planFunction = "hermes-fleet:index:plan";
export const canaryFunction = "hermes-fleet:index:checkCanary";
export const installerFunction = "hermes-fleet:index:askInstaller";
export const requireSecretsFunction = "hermes-fleet:index:requireSecrets";

export interface HostInput extends Pick<Target, "name" | "adopt" | "login" | "scope" | "machine"> {
  /** It comes from the project's inventory, which may hand the machine to another name or stack. */
  inInventory?: boolean;
  /** Credentials are blanked in `declared`, and the inventory has them. */
  hasLiterals?: true;
}

export interface Inputs {
  host: HostInput;
  declared: Items;
  /** Values that reached the program as Pulumi secrets. Always secret. */
  secrets?: Record<string, string>;
  /** When the host cannot be reached, report it as pending rather than fail and block the others. */
  mayWait?: boolean;
}

/** Asked before any host is changed: can each of these secrets be had, and is no single-owner one used twice? */
export interface SecretsQuestion extends Pick<Inputs, "secrets"> {
  references: SecretRef[];
  /** Of the whole inventory, since a clash may be with a host in another stack. */
  claims?: Claim[];
  stack?: string;
}

/**
 * A resource gives Pulumi its `host` and `declared` as lines of JSON. The engine still compares them key by key, and
 * has a dozen strings to convert, indent and rewrite at every step, where it would have hundreds of values.
 */
export type DeclaredText = Record<string, string | Record<string, string>>;

/** A diff prints the whole of a line that changed, so in these each file or service has its own. */
const linePerItem = ["keys", "services"];

export function declaredAsText(declared: Items): DeclaredText {
  return mapDefined<unknown, DeclaredText[string]>({ ...declared }, (items, section) =>
    isMap(items) && linePerItem.includes(section) ? mapDefined(items, canonical) : canonical(items),
  );
}

export function declaredFromText(declared: DeclaredText): Items {
  const parse = (text: unknown): unknown => (isMap(text) ? mapDefined(text, parse) : JSON.parse(text as string));
  return parse(declared) as Items;
}

export function targetFrom({ host, declared }: Inputs): Target {
  return { ...host, ...declared };
}

export function splitTarget(target: Target): Pick<Inputs, "host" | "declared"> {
  const { name, adopt, login, scope, machine, ...declared } = target;
  return { host: { name, ...(adopt && { adopt }), login, scope, machine }, declared };
}
