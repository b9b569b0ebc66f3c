import { findProject } from "../../project.js";
import { describeSource } from "../../secrets/reference.js";
import type { Declaration } from "../declaration.js";
import { readBytes } from "../profiles/local-files.js";
import type { SuppliedFile } from "./supplied-files.js";

/** The operator's own files, as `render` and `diff` show them. */
export function renderedExtras({ suppliedFiles = {} }: Declaration, root?: string): [string, string | Buffer][] {
  return Object.entries(suppliedFiles).map(([path, file]) => [path, shownContent(file, root)]);
}

function shownContent(file: SuppliedFile, root?: string): string | Buffer {
  if ("source" in file) return readBytes(root ?? findProject(), file.source).bytes;
  return typeof file.content === "string" ? file.content : `(secret from ${describeSource(file.content.secret)})\n`;
}
