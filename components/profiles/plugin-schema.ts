import * as z from "zod";
import type { Items, OwnedKeys } from "../../src/converge/declaration.js";
import { memberKey } from "../../src/formats/members.js";
import type { Plugin } from "./host/plugins.js";
import { findCredentials } from "../../src/secrets/credentials.js";
import { oneLine } from "../spec/fields.js";

export const gitSource = oneLine
  .regex(/^(\w+:\/\/|\/|[\w.-]+@[\w.-]+:)/, "must be a URL that git can fetch, or an absolute path on the host")
  .refine((url) => findCredentials(url).length === 0, "must not hold a credential; give git on the host its own");

export const wholeCommit = z
  .string()
  .regex(/^[0-9a-fA-F]{40}$/, "must be a whole commit: 40 hex digits")
  .toLowerCase()
  .describe("The commit to install, as 40 hex digits.");

export const pluginSchema = z.union([
  z.strictObject({
    git: gitSource.describe("The plugin's repository, with plugin.yaml at its top."),
    commit: wholeCommit,
  }),
  z.strictObject({
    catalog: z.literal(true).describe("Take the repository and folder from Hermes's catalog, by the plugin's name."),
    commit: wholeCommit,
  }),
]);

/** Plugins, installed and switched on. */
export function pluginItems(folder: string, plugins: Record<string, Plugin>): Items {
  const names = Object.keys(plugins);
  return names.length > 0 ? { plugins: { [folder]: plugins }, keys: pluginSwitches(folder, names) } : {};
}

export function pluginSwitches(folder: string, names: string[]): Items["keys"] {
  const switches = names.flatMap((name) => [
    [memberKey("plugins.enabled", name), true],
    [memberKey("plugins.disabled", name), false],
  ]);
  return { [`${folder}/config.yaml`]: Object.fromEntries(switches) as OwnedKeys };
}
