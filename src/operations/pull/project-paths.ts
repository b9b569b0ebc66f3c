import { existsSync, lstatSync, realpathSync } from "node:fs";
import { dirname, relative } from "node:path";
import { projectPath } from "../../project.js";
import type { Subject } from "./candidate.js";

/** Whether a path really lies in the project, with every link followed, and in no folder that git or Node runs. */
export function isInProject(root: string, source: string): boolean {
  const path = projectPath(root, source);
  let existing = path;
  while (!lstatSync(existing, { throwIfNoEntry: false })) existing = dirname(existing);
  if (!existsSync(existing)) return false;
  const parts = [relative(realpathSync(root), realpathSync(existing)), relative(existing, path)].join("/").split("/");
  return !parts.some((part) => /^(\.\.|\.git|node_modules)$/i.test(part));
}

export const isWritable = ({ host }: Subject, source: string): boolean => isInProject(host.controller.root, source);
