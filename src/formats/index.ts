import { serialize } from "node:v8";
import { cached } from "../cache.js";
import { catching } from "../errors.js";
import { sha256 } from "../hash.js";
import { envFormat } from "./env.js";
import { withMembers } from "./members.js";
import { BrokenFileError, type Format, type SharedFile } from "./shared-file.js";
import { yamlFormat } from "./yaml.js";

export { BrokenFileError, type Format, type SharedFile };

/** Parsed files are cached weakly, by hash: an apply reads a file several times, and hosts often have the same one. */
const parsed = new Map<string, WeakRef<SharedFile>>();

function parseYaml(bytes: Buffer): SharedFile {
  const hash = sha256(bytes);
  const file = parsed.get(hash)?.deref() ?? withCachedEdits(withMembers(yamlFormat.parse(bytes)));
  parsed.set(hash, new WeakRef(file));
  return file;
}

/** An edit parses the file again for each key, and every plan of every such host asks for the same one. */
function withCachedEdits(file: SharedFile): SharedFile {
  const texts = new Map<string, string>();
  // Not JSON, in which a removal, null and an infinite number would look alike.
  return { ...file, edit: (edits) => cached(texts, serialize(edits).toString("latin1"), () => file.edit(edits)) };
}

export function formatOf(path: string): Format {
  if (/\.ya?ml$/.test(path)) return { parse: parseYaml };
  if (path.endsWith(".env")) return envFormat;
  throw new RangeError(`no format is known for ${path}`);
}

/** Parses a `config.yaml` or `.env` that may be broken. A file that is absent reads as an empty one. */
export function parseSettingsFile(path: string, bytes: Buffer = Buffer.alloc(0)): SharedFile | BrokenFileError {
  return catching(BrokenFileError, () => formatOf(path).parse(bytes));
}
