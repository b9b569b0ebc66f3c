import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { FleetError } from "./errors.js";

/** The nearest folder, at or above `from`, that contains Pulumi.yaml. */
export function findProject(from: string = process.cwd()): string {
  for (let folder = resolve(from); ; folder = dirname(folder)) {
    if (existsSync(join(folder, "Pulumi.yaml"))) return folder;
    if (folder === dirname(folder)) {
      throw new FleetError(
        `There is no Pulumi.yaml in ${resolve(from)} or any folder above it.`,
        "run this command inside your fleet's folder.",
      );
    }
  }
}

/** Resolves a path on the controller: `~/` is the operator's home, and a relative path starts at the project. */
export function projectPath(root: string, path: string): string {
  return path === "~" || path.startsWith("~/") ? join(homedir(), path.slice(1)) : resolve(root, path);
}
