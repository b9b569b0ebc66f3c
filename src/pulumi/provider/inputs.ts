// What passes between the components and the provider, and what Pulumi's state keeps of it.
import { posix } from "node:path";
import type { Items, Target } from "../../converge/declaration.js";
import { canonical } from "../../hash.js";
import { profileAt } from "../../hermes/profile-folders.js";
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
export interface DeclaredText {
  declared: Record<string, string | Record<string, string>>;
  /** The declared keys, by their names in the inventory. `declared.keys` then has only the file for each prefix. */
  settings: Record<string, string>;
}

/** A diff prints the whole of a line that changed, so each service and each key has its own. */
export function declaredAsText({ keys, services, ...rest }: Items): DeclaredText {
  const files: Record<string, string> = {};
  const settings: DeclaredText["settings"] = {};
  for (const path of Object.keys(keys ?? {}).sort()) {
    const profile = profileAt(posix.dirname(path))?.profile;
    const usual = `${profile ? `profiles.${profile}.` : ""}${path.endsWith("/.env") ? "env" : "config"}`;
    const prefix = usual in files ? `${path}:` : usual;
    files[prefix] = path;
    for (const [key, value] of Object.entries(keys![path]!)) {
      if (value !== undefined)
        settings[`${prefix}.${key}`] = typeof value === "string" && valueIn(value) === value ? value : canonical(value);
    }
  }
  const declared = {
    ...mapDefined({ ...rest, keys: keys && files }, canonical),
    ...(services && { services: mapDefined(services, canonical) }),
  };
  return { declared, settings };
}

/** A text that is not JSON stands for itself, which spares it a second pair of quotes. */
function valueIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export function declaredFromText({ declared, settings = {} }: DeclaredText): Items {
  const parse = (text: unknown): unknown => (isMap(text) ? mapDefined(text, parse) : JSON.parse(text as string));
  const { keys: files, ...rest } = parse(declared) as Omit<Items, "keys"> & { keys?: Record<string, string> };
  const names = Object.keys(settings).sort();
  const keysUnder = (prefix: string): [string, unknown][] =>
    names
      .filter((name) => name.startsWith(prefix))
      .map((name) => [name.slice(prefix.length), valueIn(settings[name]!)]);
  const keys = Object.entries(files ?? {}).map(([prefix, path]) => [path, Object.fromEntries(keysUnder(`${prefix}.`))]);
  return { ...rest, ...(files && { keys: Object.fromEntries(keys) as Items["keys"] }) };
}

export function targetFrom({ host, declared }: Inputs): Target {
  return { ...host, ...declared };
}

export function splitTarget(target: Target): Pick<Inputs, "host" | "declared"> {
  const { name, adopt, login, scope, machine, ...declared } = target;
  return { host: { name, ...(adopt && { adopt }), login, scope, machine }, declared };
}
