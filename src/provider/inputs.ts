// What passes between the components and the provider, and what Pulumi's state keeps of it.
import type { Items, Target } from "../converge/declaration.js";
import type { Claim } from "../inventory/single-owner.js";
import type { SecretRef } from "../secrets/reference.js";

export const planFunction = "hermes-fleet:index:plan";
export const canaryFunction = "hermes-fleet:index:checkCanary";
export const installerFunction = "hermes-fleet:index:askInstaller";
export const requireSecretsFunction = "hermes-fleet:index:requireSecrets";

export interface HostInput extends Pick<Target, "name" | "login" | "scope" | "machine"> {
  /** It comes from the project's inventory, which may hand the machine to another name or stack. */
  inInventory?: boolean;
}

export interface Inputs {
  host: HostInput;
  declared: Items;
  /** Values that reached the program as Pulumi secrets. Always secret. */
  secrets?: Record<string, string>;
  /** When the host cannot be reached, report it as pending rather than fail and hold up the others. */
  mayWait?: boolean;
}

/** Asked before any host is changed: can each of these secrets be had, and is no single-owner one used twice? */
export interface SecretsQuestion extends Pick<Inputs, "secrets"> {
  references: SecretRef[];
  /** Of the whole inventory, since a clash may be with a host in another stack. */
  claims?: Claim[];
  stack?: string;
}

export function targetFrom({ host, declared }: Inputs): Target {
  return { ...host, ...declared };
}

export function splitTarget({ name, login, scope, machine, ...declared }: Target): Pick<Inputs, "host" | "declared"> {
  return { host: { name, login, scope, machine }, declared };
}
