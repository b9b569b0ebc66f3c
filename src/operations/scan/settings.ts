// Turns an agent's two files into inventory keys. A value that might be secret is treated as secret.
import type { Config, Env } from "../../../components/settings/schema.js";
import { envValueProblem } from "../../formats/env-value.js";
import { joinKey } from "../../formats/key-path.js";
import { isMap, mapDefined, unlessEmpty, type Json, type JsonMap } from "../../json.js";
import { findCredentials, isHarmless, looksSecret } from "../../secrets/credentials.js";
import type { SecretRef } from "../../secrets/reference.js";
import type { FoundAgent } from "./read-host.js";

/** A variable for the operator to provide, and where its value is on the host. */
export interface Needed {
  variable: string;
  key: string;
  file: string;
}

/** Hermes writes these as it runs, or they follow from the profiles. Owning them would only make drift. */
const notOwned =
  /^(_config_version|onboarding|command_allowlist|(gateway\.)?multiplex_profiles|gateway\.standalone|GATEWAY_MULTIPLEX_PROFILES)$/;

const plainByName: [name: RegExp, value: RegExp][] = [
  [/_(PORT|TIMEOUT|SECONDS|ITERATIONS|TURNS|LIMIT|INTERVAL)$/, /^\d{1,6}$/],
  [/_HOST$/, /^(localhost|[\d.]{7,15})$/],
  [/_(MODEL|PROVIDER|MODE|POLICY|LEVEL)$/, /^[\w./:-]{1,60}$/],
];

const isOpaque = (text: string): boolean =>
  /[\da-f]{8}(-[\da-f]{4}){3}-/i.test(text) || (text.match(/[A-Za-z\d]{20,}/g) ?? []).some((run) => /\d/.test(run));
const showsCredential = (text: string): boolean => findCredentials(text).length > 0 || isOpaque(text);

/** An id is as random as a token, and its name tells them apart. A session's, or a webhook's, may be all that is asked for. */
function isId(name: string, value: string): boolean {
  const isNamed =
    /(^|[._])(id|ids|uuid|voice|model)$/i.test(name) &&
    !/secret|token|key|session|webhook|auth/i.test(name.split(".").at(-1)!);
  return isNamed && /^[\w.:/@-]{1,100}$/.test(value) && findCredentials(value).length === 0;
}

export function isPlainVariable(name: string, value: string): boolean {
  if (isId(name, value)) return true;
  if (looksSecret(name) || showsCredential(value)) return false;
  return isHarmless(value) || plainByName.some(([names, values]) => names.test(name) && values.test(value));
}

function containsSecret(path: string[], value: Json): boolean {
  if (Array.isArray(value)) {
    const words = value.filter((member) => typeof member === "string" && !isId(path.join("."), member)) as string[];
    return showsCredential(words.join(" ")) || value.some((member) => containsSecret(path, member));
  }
  if (isMap(value)) return Object.entries(value).some(([key, member]) => containsSecret([...path, key], member));
  if (value === null || typeof value === "boolean") return false;
  const text = String(value);
  if (isId(path.join("."), text)) return false;
  if (showsCredential(text)) return true;
  if (isHarmless(text)) return false;
  if (/(env|environment|headers)$/.test(path.at(-2) ?? "")) return !isPlainVariable(path.at(-1)!, text);
  return looksSecret(path.join("."));
}

export class SettingsReader {
  readonly needed: Needed[] = [];
  readonly notes: string[] = [];

  /** `prefix` starts the name of each variable, so that two hosts or profiles do not share one by accident. */
  read({ folder, config, env }: FoundAgent, prefix: string): { config: Config; env: Env } {
    return {
      config: this.config(config, [], prefix, `${folder}/config.yaml`),
      env: this.env(env, prefix, `${folder}/.env`),
    };
  }

  leaveOut(key: string, reason: string): void {
    this.notes.push(`${key} is left out, and stays on the host as it is: it ${reason}`);
  }

  private config(map: JsonMap, parent: string[], prefix: string, file: string): Config {
    return mapDefined(map, (value, name) => {
      const path = [...parent, name];
      const key = joinKey(path);
      if (value === null || value === "" || notOwned.test(key) || findCredentials(name).length > 0) return undefined;
      if (isMap(value)) return unlessEmpty(this.config(value, path, prefix, file));
      if (!containsSecret(path, value)) return value;
      if (typeof value === "string") return this.refer(prefix, key, file);
      this.leaveOut(`${key} in ${file}`, "may hold a secret, and a reference can only stand for text");
    });
  }

  private env(values: JsonMap, prefix: string, file: string): Env {
    return mapDefined(values, (value, name) => {
      if (typeof value !== "string" || value === "" || notOwned.test(name)) return undefined;
      const problem = envValueProblem(name, value);
      if (!problem) return isPlainVariable(name, value) ? value : this.refer(prefix, name, file);
      this.leaveOut(`${name} in ${file}`, problem);
    });
  }

  private refer(prefix: string, key: string, file: string): SecretRef {
    let variable = `${prefix}_${key}`.toUpperCase().replace(/\W+/g, "_").replace(/^\d/, "_$&");
    while (this.needed.some((one) => one.variable === variable)) variable += "_2";
    this.needed.push({ variable, key, file });
    return { secret: { env: variable } };
  }
}
