import * as z from "zod";
import type { Items, OwnedKeys } from "../../src/converge/declaration.js";
import { memberKey } from "../../src/converge/formats/members.js";
import type { Plugin } from "../../src/converge/profiles/plugins.js";
import { gitSource, wholeCommit } from "./git.js";

export const pluginSchema = z.strictObject({
  git: gitSource.describe("The plugin's repository, with plugin.yaml at its top."),
  commit: wholeCommit,
});

/** Plugins, installed and switched on. */
export function pluginItems(folder: string, plugins: Record<string, Plugin>): Items {
  const switches = Object.keys(plugins).flatMap((name) => [
    [memberKey("plugins.enabled", name), true],
    [memberKey("plugins.disabled", name), false],
  ]);
  if (switches.length === 0) return {};
  return {
    plugins: { [folder]: plugins },
    keys: { [`${folder}/config.yaml`]: Object.fromEntries(switches) as OwnedKeys },
  };
}
