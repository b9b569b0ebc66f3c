import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, posix, resolve } from "node:path";
import { targetsOf } from "../../../components/declare.js";
import type { Target } from "../../converge/declaration.js";
import { FleetError, messageOf } from "../../errors.js";
import { renderedFiles } from "../../operations/review/rendered-files.js";
import { plural } from "../../text.js";
import type { Options, Report } from "../run.js";
import { select } from "../selection.js";

/** Marks a host's folder as ours to replace. */
const marker = ".rendered";

export function run(options: Options, [folder = ""]: string[]): Report {
  const selection = select(options);
  const { root } = selection.inventory;
  const targets = targetsOf(selection);
  try {
    for (const { name } of targets) requireReplaceable(join(folder, name));
    const hosts = targets.map((target) => ({
      host: target.name,
      files: write(target, root, join(folder, target.name)),
    }));
    return {
      exitCode: 0,
      text: `Rendered ${plural(hosts.length, "host")} into ${folder}.`,
      json: { folder: resolve(folder), hosts },
    };
  } catch (error) {
    const isFileSystem = error instanceof Error && "syscall" in error;
    throw isFileSystem ? new FleetError(`Cannot write to ${folder}: ${messageOf(error)}`) : error;
  }
}

function requireReplaceable(folder: string): void {
  if (!existsSync(folder) || existsSync(join(folder, marker)) || readdirSync(folder).length === 0) return;
  throw new FleetError(`${folder} holds files that render did not write.`, "choose another folder, or empty that one.");
}

/** Files in the account's home keep their path within it. Others go under `_root`. */
function write(target: Target, root: string, folder: string): string[] {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, marker), "");
  return [...renderedFiles(target, root)].map(([path, content]) => {
    const inHome = posix.relative(target.machine.home, path);
    const file = inHome.startsWith("../") ? `_root${path}` : inHome;
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), content);
    return file;
  });
}
