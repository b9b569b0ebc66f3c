import { catching } from "../errors.js";
import { sha256 } from "../hash.js";
import { envFormat } from "./env.js";
import { withMembers } from "./members.js";
import { BrokenFileError, type Format, type SharedFile } from "./shared-file.js";
import { yamlFormat } from "./yaml.js";

export { BrokenFileError, type Format, type SharedFile };

const yamlWithMembers = withParseCache(withMembers(yamlFormat));

/** Caches parsed files weakly, by hash: an apply reads a file several times, and hosts often have the same one. */
function withParseCache(format: Format): Format {
  const parsed = new Map<string, WeakRef<SharedFile>>();
  return {
    parse(bytes) {
      const hash = sha256(bytes);
      const file = parsed.get(hash)?.deref() ?? format.parse(bytes);
      parsed.set(hash, new WeakRef(file));
      return file;
    },
  };
}

export function formatOf(path: string): Format {
  if (/\.ya?ml$/.test(path)) return yamlWithMembers;
  if (path.endsWith(".env")) return envFormat;
  throw new RangeError(`no format is known for ${path}`);
}

/** Parses a `config.yaml` or `.env` that may be broken. A file that is absent reads as an empty one. */
export function parseSettingsFile(path: string, bytes: Buffer = Buffer.alloc(0)): SharedFile | BrokenFileError {
  return catching(BrokenFileError, () => formatOf(path).parse(bytes));
}
