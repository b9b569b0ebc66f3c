// The files of a new fleet repository. Nothing here replaces a file that exists.
import { randomUUID } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { fleetIdFile } from "../../fleet-id.js";
import { renderTemplate, templateSource } from "../../templates.js";
import type { Detected } from "./detect.js";

export type Files = Record<string, string>;
export const localBackend = "file://./state";

const stacks = { linux: "linux-x64, linux-arm64", "mac-arm64": "darwin-arm64", "mac-x64": "darwin-x64" };
const ignored = ["node_modules/", "state/"];

export interface Starter {
  /** Undefined when the folder has an inventory already. */
  release?: object;
  host?: { name: string; entry: Detected["entry"] };
  sshConfig?: string;
  backend?: string;
}

export function projectFiles({ release, host, sshConfig, backend = localBackend }: Starter): Files {
  const yaml = (value: unknown): string => stringify(value, { lineWidth: 0 }).trimEnd();
  const inventory = renderTemplate("init/fleet.yaml", {
    sshConfig: sshConfig && yaml({ sshConfig }),
    defaults: yaml({ defaults: { hermes: release } }),
    hosts: host && yaml({ hosts: { [host.name]: host.entry } }),
  });
  const stackFiles = Object.entries(stacks).map(([name, platforms]): [string, string] => [
    `stacks/Pulumi.${name}.yaml`,
    `config:\n  hermes-fleet:platforms: [${platforms}]\n`,
  ]);
  return {
    ...(release && { "inventory/fleet.yaml": inventory }),
    ...Object.fromEntries(stackFiles),
    "stacks/index.mjs": templateSource("init/program.mjs"),
    "package.json": '{\n  "private": true\n}\n',
    ".gitignore": `${ignored.join("\n")}\n`,
    [fleetIdFile]: `${randomUUID()}\n`,
    ".npmrc": templateSource("init/npmrc"),
    // Last, because it marks the folder as a fleet: an init that is cut short can be run again.
    "Pulumi.yaml": renderTemplate("init/Pulumi.yaml", { backend: yaml(backend) }),
  };
}

export function hasInventory(root: string): boolean {
  const folder = join(root, "inventory");
  return existsSync(folder) && readdirSync(folder).some((name) => !name.startsWith("."));
}

/** Advice about a .gitignore that was there before. */
export function ignoreNotes(root: string): string[] {
  const lines = readFileSync(join(root, ".gitignore"), "utf8").split(/\r?\n/);
  const lacking = ignored.filter(
    (folder) => !lines.some((line) => line.replace(/^\//, "").startsWith(folder.slice(0, -1))),
  );
  return lacking.length > 0 ? [`add ${lacking.join(" and ")} to your .gitignore.`] : [];
}

/** Advice about an .npmrc that was there before. */
export function npmrcNotes(root: string): string[] {
  if (/^\s*allow-git\s*=\s*"?(root|all)\b/m.test(readFileSync(join(root, ".npmrc"), "utf8"))) return [];
  return ["add allow-git=all to your .npmrc, or npm 12 refuses to install hermes-fleet from its git URL."];
}

export function writeNew(root: string, files: Files): { written: string[]; kept: string[] } {
  const isTaken = (path: string): boolean => lstatSync(join(root, path), { throwIfNoEntry: false }) !== undefined;
  const paths = Object.keys(files);
  const [kept, written] = [paths.filter(isTaken), paths.filter((path) => !isTaken(path))];
  for (const path of written) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), files[path]!, { flag: "wx" });
  }
  return { written, kept };
}
