// Adds a host's entry to the inventory, and leaves the rest of its text as it is.
import { catching, FleetError } from "../../errors.js";
import { readDraft, writeAll } from "../../inventory/edit/draft.js";
import { SourceFile } from "../../inventory/edit/source-file.js";
import { InventoryError, loadInventory } from "../../inventory/load.js";
import type { Json } from "../../json.js";

/** It goes after the last host. Returns the file that was changed. */
export function addHost(root: string, name: string, entry: object): string {
  const { files, hosts } = readDraft(root);
  const listsHosts = ([, text]: [string, string]): boolean => new SourceFile(text).has("hosts");
  const file = hosts.at(-1)?.tree.place.file ?? [...files].find(listsHosts)![0];
  const source = new SourceFile(files.get(file)!);
  source.set(["hosts", name], JSON.parse(JSON.stringify(entry)) as Json);
  writeAll(root, [{ file, content: source.edited() }]);

  // Only the whole project shows whether the host has a stack, and whether its ports and bots are its own.
  const loaded = catching(InventoryError, () => loadInventory(root));
  if (!(loaded instanceof InventoryError) && loaded.hosts.some((host) => host.name === name)) return file;
  writeAll(root, [{ file, content: files.get(file) }]);
  throw new FleetError(
    `With ${name} the inventory would not be valid, so it was left as it is.${loaded instanceof Error ? `\n${loaded.message}` : ""}`,
    `add it by hand, as ${name}: ${JSON.stringify(entry)}`,
  );
}
