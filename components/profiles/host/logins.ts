// Logins rotate their tokens, so two copies revoke each other. We never write one; we say who lacks one.
import { parseJson } from "../../../src/json.js";
import * as z from "zod";
import { posix } from "node:path";
import type { Finding, Observed, StatusCheck, Target } from "../../../src/converge/index.js";
import { dig } from "../../../src/hermes/channels.js";
import { defaultProfile, profileAt } from "../../../src/hermes/profile-folders.js";
import { sh } from "../../../src/shell.js";

const providersWithLogins = ["minimax-oauth", "nous", "openai-codex", "xai-oauth"];

interface Need {
  profile: string;
  provider: string;
  /** A profile without a login of its own uses the default profile's, in place. */
  folders: string[];
}

// Every value is blanked on the host, so that no token leaves it.
const readShape = (folder: string): string =>
  sh`read_small ${folder}/auth.json | sed -E ${String.raw`s/": *"([^"\\]|\\.)+"/":"x"/g`}`;

export const logins: StatusCheck = {
  probes: (target) =>
    needsOf(target).flatMap(({ folders }) => folders.map((folder) => ({ script: readShape(folder) }))),

  findings: (target, observed) =>
    needsOf(target)
      .filter(({ provider, folders }) => !folders.some((folder) => hasLogin(folder, provider, observed)))
      .map(({ profile, provider }): Finding => ({
        topic: "login",
        level: "warning",
        profile,
        text: `profile ${profile} needs to log in: on the host, run "hermes -p ${profile} auth add ${provider}"`,
      })),
};

function needsOf({ keys = {}, profiles, services }: Target): Need[] {
  if (!services) return [];
  return Object.entries(keys).flatMap(([path, { "model.provider": provider }]) => {
    if (typeof provider !== "string" || !providersWithLogins.includes(provider)) return [];
    const folder = posix.dirname(path);
    const at = profileAt(folder);
    if (!at) return [{ profile: defaultProfile, provider, folders: [folder] }];
    const isParked = profiles?.states[at.profile] === "parked";
    return isParked ? [] : [{ profile: at.profile, provider, folders: [folder, at.hermesHome] }];
  });
}

/** Hermes keeps the entry of a login that was revoked, without its tokens. */
function hasLogin(folder: string, provider: string, observed: Observed): boolean {
  const store = parseJson(z.unknown(), observed.output(readShape(folder)));
  const entries = [dig(store, `providers.${provider}`), dig(store, `credential_pool.${provider}`)];
  return /"(access|refresh)_token":"x"/.test(JSON.stringify(entries));
}
