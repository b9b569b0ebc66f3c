import { envFormat } from "./env.js";
import { withMembers } from "./members.js";
import type { Format } from "./shared-file.js";
import { yamlFormat } from "./yaml.js";

export { BrokenFileError, type Format, type SharedFile } from "./shared-file.js";

const yamlWithMembers = withMembers(yamlFormat);

export function formatOf(path: string): Format {
  if (/\.ya?ml$/.test(path)) return yamlWithMembers;
  if (path.endsWith(".env")) return envFormat;
  throw new RangeError(`no format is known for ${path}`);
}
