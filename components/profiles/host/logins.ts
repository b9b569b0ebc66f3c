// Logins rotate their tokens, so two copies revoke each other. We never write one; we say who lacks one.
import { parseJson } from "../../../src/json.js";
import * as z from "zod";
import type { Observed, OwnedKeys, Probe } from "../../../src/converge/index.js";
import { dig } from "../../../src/hermes/channels.js";
import { defaultProfile, profileAt } from "../../../src/hermes/profile-folders.js";
import { sh } from "../../../src/shell.js";

const providersWithLogins = ["minimax-oauth", "nous", "openai-codex", "xai-oauth"];

export interface Login {
  isLoggedIn: boolean;
  /** What to say of a profile that is not, such as "needs to log in: ...". */
  need: string;
}

// Every value is blanked on the host, so that no token leaves it.
const readShape = (folder: string): string =>
  sh`read_small ${folder}/auth.json | sed -E ${String.raw`s/": *"([^"\\]|\\.)+"/":"x"/g`}`;

export function loginProbes(folder: string, config: OwnedKeys): Probe[] {
  return providerOf(config) ? storesOf(folder).map((one) => ({ script: readShape(one) })) : [];
}

/** Undefined unless the declared provider takes a login. */
export function loginOf(folder: string, config: OwnedKeys, observed: Observed): Login | undefined {
  const provider = providerOf(config);
  if (!provider) return undefined;
  const command = `hermes -p ${profileAt(folder)?.profile ?? defaultProfile} auth add ${provider}`;
  return {
    need: `needs to log in: on the host, run "${command}"`,
    isLoggedIn: storesOf(folder).some((one) => hasLogin(one, provider, observed)),
  };
}

const providerOf = (config: OwnedKeys): string | undefined =>
  providersWithLogins.find((provider) => provider === config["model.provider"]);

/** A profile without a login of its own uses the default profile's, in place. */
const storesOf = (folder: string): string[] => [folder, profileAt(folder)?.hermesHome ?? []].flat();

/** Hermes keeps the entry of a login that was revoked, without its tokens. */
function hasLogin(folder: string, provider: string, observed: Observed): boolean {
  const store = parseJson(z.unknown(), observed.output(readShape(folder)));
  const entries = [dig(store, `providers.${provider}`), dig(store, `credential_pool.${provider}`)];
  return /"(access|refresh)_token":"x"/.test(JSON.stringify(entries));
}
