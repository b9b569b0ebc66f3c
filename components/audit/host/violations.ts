// What a host's real settings break of the fleet's policy, where the inventory has no say in it.
import { posix } from "node:path";
import type { Target } from "../../../src/converge/index.js";
import { joinKey, splitKey } from "../../../src/formats/key-path.js";
import { managedVariable, systemManagedFolder } from "../../../src/hermes/access-keys.js";
import { overridesIn } from "../../../src/hermes/overrides.js";
import { canonical } from "../../../src/hash.js";
import type { Json } from "../../../src/json.js";
import { isSecretRef } from "../../../src/secrets/reference.js";
import { managedRoot } from "../../managed-scope/render.js";
import { dangersIn } from "../dangers.js";
import type { RuleName } from "../policy.js";
import { declaredSettings, sourceOf, type FoundAgent, type Part, type Source } from "./agents.js";
import { settingsFiles } from "./listing.js";

/** It comes from the host, and is not yet redacted. */
export interface Violation {
  rule: RuleName;
  path: string;
  key?: string;
  value?: Json;
  /** Follows the key's name. */
  problem: string;
  next: string;
}

export function violationsOf(agent: FoundAgent, target: Target): Violation[] {
  const { settings, folder } = agent;
  const { version } = target.release!;
  // Our own managed files set the variable too, to their own folder.
  const pin = sourceOf(["env", managedVariable], agent);
  const moves =
    pin.value === undefined || pin.path.startsWith(`${managedRoot(target.machine)}/`) ? [] : [["env", managedVariable]];
  const overrides = overridesIn({ config: declaredSettings(folder, target).config, env: settings.env }, version);
  const found: [RuleName, string[], string][] = [
    ...dangersIn(settings, version).map(({ name, path, message }): (typeof found)[0] => [name, path, message]),
    ...moves.map((path): (typeof found)[0] => [
      "managed-scope-moved",
      path,
      "points Hermes at another managed scope, which undoes any lock and wins over the declared keys",
    ]),
    ...overrides.map(([key, variable]): (typeof found)[0] => [
      "overridden-key",
      ["env", variable],
      `wins over the declared config.${key}`,
    ]),
  ];
  const undeclared = found.flatMap(([rule, path, message]) => {
    const source = sourceOf(path, agent);
    return source.isDeclared ? [] : [{ rule, ...source, problem: message.split(";")[0]!, next: remedy(source, agent) }];
  });
  // An apply refuses a declared agent's broken file, and says so itself.
  const unreadable = (agent.declaredBy === "us" ? [] : agent.unreadable).map(([path, reason]) =>
    unreadableViolation(path, reason),
  );
  return [...undeclared, ...overruled(agent, target), ...unreadable];
}

export function unreadableViolation(path: string, reason = "unreadable, or past the limits of size"): Violation {
  const problem = `is ${reason}, so what it sets is not known`;
  return { rule: "unreadable-settings", path, problem, next: "repair or remove it on the host" };
}

function remedy({ path, part, key }: Source, { profile, declaredBy }: FoundAgent): string {
  if (posix.dirname(path) === systemManagedFolder) return "declare it, or have the machine's administrator remove it";
  if (!declaredBy) return `declare profile ${profile} with this key, or add profiles to exclusive`;
  if (declaredBy === "other") return `declare it on the resource of profile ${profile}, or remove it on the host`;
  const where = profile === "default" ? "absent" : `profiles.${profile}.absent`;
  return `declare it, or add ${part}.${key} to ${where} to have it removed`;
}

/** The declared keys to which the machine's own managed scope gives another value. */
function overruled({ folder, layers }: FoundAgent, { keys = {} }: Target): Violation[] {
  const system = layers.find((layer) => layer.folder === systemManagedFolder);
  return (Object.entries(settingsFiles) as [Part, string][]).flatMap(([part, name]) =>
    Object.entries(keys[`${folder}/${name}`] ?? {}).flatMap(([key, declared]): Violation[] => {
      if (key.endsWith("]")) return [];
      const [value, own] = [system, layers[0]].map((layer) => layer?.files[part]?.get(key));
      const wanted = isSecretRef(declared) ? own : declared;
      if (value === undefined || canonical(value) === canonical(wanted)) return [];
      return [
        {
          rule: "overridden-key",
          path: `${systemManagedFolder}/${name}`,
          key,
          value: isSecretRef(declared) ? "(another value)" : value,
          problem: `wins over the declared ${joinKey([part, ...splitKey(key)])}`,
          next: "declare the same value, or take the key out of the inventory",
        },
      ];
    }),
  );
}
