import { layoutOf, type Declaration } from "../../../src/converge/index.js";
import { findProject } from "../../../src/project.js";
import { describeSource } from "../../../src/secrets/reference.js";
import { readBytes } from "../../spec/project-files.js";
import { installerFolder, type InstallerItem } from "./installers.js";
import type { SuppliedFile } from "./supplied-files.js";

/** The operator's own files and installers, as `render` and `diff` show them. */
export function renderedExtras(declaration: Declaration, root?: string): [string, string | Buffer][] {
  const { suppliedFiles = {}, installers = {}, machine } = declaration;
  return [
    ...Object.entries(suppliedFiles).map(([path, file]): [string, string | Buffer] => [path, shownContent(file, root)]),
    ...Object.entries(installers).flatMap(([name, item]) => filesOf(installerFolder(layoutOf(machine), name), item)),
  ];
}

function filesOf(
  folder: string,
  { create, update, delete: remove, check, ...rest }: InstallerItem,
): [string, string][] {
  const scripts = Object.entries({ create, update, delete: remove, check }).flatMap(
    ([name, text]): [string, string][] => (text ? [[`${folder}/${name}.sh`, `${text.trimEnd()}\n`]] : []),
  );
  return [...scripts, [`${folder}/settings.json`, `${JSON.stringify(rest, null, 2)}\n`]];
}

function shownContent(file: SuppliedFile, root?: string): string | Buffer {
  if ("source" in file) return readBytes(root ?? findProject(), file.source, file.vars).bytes;
  return typeof file.content === "string" ? file.content : `(secret from ${describeSource(file.content.secret)})\n`;
}
