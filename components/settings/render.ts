import * as z from "zod";
import type { Items, OwnedKeys } from "../../src/converge/declaration.js";
import { isIssuedRef } from "../../src/converge/issued.js";
import { envValueProblem } from "../../src/formats/env-value.js";
import { joinKey } from "../../src/formats/key-path.js";
import { dig, isTrue } from "../../src/hermes/channels.js";
import { abilitiesOf } from "../../src/hermes/releases.js";
import { isMap, type Json } from "../../src/json.js";
import { isSecretRef, secretRefSchema, type SecretRef } from "../../src/secrets/reference.js";
import type { HostSpec } from "../host-spec.js";
import { defaultSettings } from "../profiles/inherit.js";
import { agentsOf, multiplexes, type ProfileHost } from "../profiles/layout.js";
import type { Place } from "../spec/feature.js";
import { variableName } from "../spec/fields.js";

export interface Config {
  [key: string]: Json | SecretRef | Config;
}
export type Env = Record<string, string | SecretRef>;

const configSchema = z.record(z.string(), z.custom<Config[string]>()).superRefine((config, context) => {
  for (const [path, value] of leavesOf(config)) {
    for (const problem of leafProblems(path, value)) context.addIssue({ code: "custom", ...problem });
  }
});

const envSchema = z.record(variableName, z.union([z.string(), secretRefSchema])).superRefine((env, context) => {
  for (const [name, value] of Object.entries(env)) {
    const message = typeof value === "string" && envValueProblem(name, value);
    if (message) context.addIssue({ code: "custom", path: [name], message });
  }
});

export const settingsShape = {
  config: configSchema.default({}).describe("Keys of Hermes's `config.yaml`. Keys that are not named are left alone."),
  env: envSchema.default({}).describe("Keys of Hermes's `.env`. A value is text, or a reference to a secret."),
};

/** Refuses settings that this release would rewrite at start, or ignore. */
export function checkSettings(host: ProfileHost & Pick<HostSpec, "gateway">, context: z.RefinementCtx): void {
  const refuse = (key: string, message: string): void =>
    context.addIssue({ code: "custom", path: key.split("."), message });
  const { version } = host.hermes;
  const { mixesLayouts, runsSecondaryJobs } = abilitiesOf(version);
  const shares = multiplexes(host);
  for (const key of ["config.gateway.multiplex_profiles", "config.multiplex_profiles"]) {
    const value = dig(host, key) ?? true;
    if (!mixesLayouts || shares !== undefined || isTrue(value)) continue;
    refuse(key, `is rewritten to true by Hermes ${version} once the host has a second profile; remove it`);
  }

  // A gateway that runs several profiles' jobs reads each profile's zone from its config alone.
  if (!runsSecondaryJobs || !shares) return;
  for (const { prefix, state, settings } of agentsOf(host)) {
    if (state === "standalone" || state === "parked" || (settings.config.timezone ?? host.config.timezone)) continue;
    const message = `is ignored by the shared gateway of Hermes ${version}; set config.timezone instead`;
    if (settings.env.HERMES_TIMEZONE) refuse(`${prefix}env.HERMES_TIMEZONE`, message);
    if (!prefix && host.gateway.environment.HERMES_TIMEZONE) refuse("gateway.environment.HERMES_TIMEZONE", message);
  }
}

/** The default profile's. */
export function settings(spec: HostSpec, { hermesHome }: Place): Items {
  return settingsIn(hermesHome, defaultSettings(spec));
}

/** The owned keys of the two files that Hermes reads from a home or a profile's folder. */
export function settingsIn(folder: string, { config, env }: { config: Config; env: Env }): Items {
  const owned = Object.fromEntries(leavesOf(config).map(([path, value]) => [joinKey(path), value])) as OwnedKeys;
  return { keys: { [`${folder}/config.yaml`]: owned, [`${folder}/.env`]: env } };
}

/** Maps are owned key by key; lists, scalars and secrets are owned whole. */
export function leavesOf(map: Record<string, unknown>, parent: string[] = []): [string[], unknown][] {
  return Object.entries(map).flatMap(([key, value]): [string[], unknown][] => {
    const path = [...parent, key];
    if (value === undefined || value === null) return [];
    return isMap(value) && !namesSecret(value) && !isIssuedRef(value) ? leavesOf(value, path) : [[path, value]];
  });
}

// Hermes has settings of its own called `secret`, but those hold text.
function namesSecret(value: Record<string, unknown>): boolean {
  return isMap(value.secret) && !isSecretRef(value.secret);
}

function leafProblems(path: string[], value: unknown): { path: PropertyKey[]; message: string }[] {
  if (path[0] === "_config_version") return [{ path, message: "belongs to Hermes, which sets it when it migrates" }];
  if (joinKey(path) === "monitoring.install_id" && value === "") {
    return [{ path, message: "is filled in by Hermes when it is empty; give it a value, or remove it" }];
  }
  if (isIssuedRef(value)) return [];
  if (isMap(value)) {
    const issues = secretRefSchema.safeParse(value).error?.issues ?? [];
    return issues.map((issue) => ({ ...issue, path: [...path, ...issue.path] }));
  }
  if (contains(value, isSecretRef)) {
    return [{ path, message: "a secret cannot stand in a list; declare it under env, and write ${NAME} here" }];
  }
  if (contains(value, (member) => typeof member === "number" && !Number.isFinite(member))) {
    return [{ path, message: "must be a finite number" }];
  }
  return [];
}

function contains(value: unknown, matches: (member: unknown) => boolean): boolean {
  if (matches(value)) return true;
  return typeof value === "object" && value !== null && Object.values(value).some((one) => contains(one, matches));
}
