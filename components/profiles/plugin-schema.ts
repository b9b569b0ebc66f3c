import * as z from "zod";
import type { Items, OwnedKeys } from "../../src/converge/declaration.js";
import { memberKey } from "../../src/formats/members.js";
import { gitSource, wholeCommit } from "./git.js";
import type { Plugin } from "./host/plugins.js";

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
