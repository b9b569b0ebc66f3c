import * as z from "zod";
import { isIssuedRef } from "../../src/converge/issued.js";
import { envValueProblem } from "../../src/formats/env-value.js";
import { joinKey } from "../../src/formats/key-path.js";
import { isMap, type Json } from "../../src/json.js";
import { isSecretRef, secretRefSchema, type SecretRef } from "../../src/secrets/reference.js";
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

/** Maps are owned key by key; lists, scalars and secrets are owned whole. */
export function leavesOf(map: Record<string, unknown>, parent: string[] = []): [string[], unknown][] {
  return Object.entries(map).flatMap(([key, value]): [string[], unknown][] => {
    const path = [...parent, key];
    if (value === undefined || value === null) return [];
    return isMap(value) && !namesSecret(value) && !isIssuedRef(value) ? leavesOf(value, path) : [[path, value]];
  });
}

/** The settings that have only this one leaf. */
export function nest([name = "", ...below]: string[], value: unknown): Record<string, unknown> {
  return { [name]: below.length > 0 ? nest(below, value) : value };
}

// Hermes has settings of its own called `secret`, but their values are text.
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
