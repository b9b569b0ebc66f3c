import { readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { limits } from "./limits.js";
import { unreadable } from "./parse.js";
import { refuse } from "./problems.js";

const folder = "inventory";
const isYaml = (name: string) => /\.ya?ml$/i.test(name);
const startOf = (file: string) => ({ file, line: 1, key: "" });

/** The inventory's files, relative to the project, in the same order on every machine. */
export function inventoryFiles(root: string): string[] {
  const files: string[] = [];
  const visited = new Set<string>();
  let bytes = 0;

  function walk(file: string): void {
    const path = join(root, file);
    // Any link that leads nowhere is refused: it may have been a folder of hosts, which would look removed.
    const stats = orRefuse(file, () => statSync(path));
    if (stats.isDirectory()) {
      const real = realpathSync(path);
      if (visited.has(real)) return;
      visited.add(real);
      const names = orRefuse(file, () => readdirSync(path));
      for (const name of names.sort()) if (!name.startsWith(".")) walk(`${file}/${name}`);
    } else if (stats.isFile() && isYaml(file)) {
      files.push(file);
      bytes += stats.size;
      if (bytes > limits.megabytes * 2 ** 20) {
        refuse(startOf(file), `with this file the inventory is larger than ${limits.megabytes} MB, which is the limit`);
      }
    }
  }

  walk(folder);
  if (files.length === 0) refuse(startOf(folder), `holds no .yaml file; list your hosts in ${folder}/fleet.yaml`);
  return files;
}

function orRefuse<T>(file: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    refuse(startOf(file), unreadable(error));
  }
}
