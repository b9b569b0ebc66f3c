import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const cache =
  process.env.HERMES_FLEET_CACHE || join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "hermes-fleet");

/**
 * The path of something that scripts/setup built, such as "hermes/wheels".
 * @param {string} part
 */
export function cached(part) {
  const path = join(cache, part);
  if (!existsSync(path)) throw new Error(`${path} is missing. Run scripts/setup (as root, for the Linux hosts).`);
  return realpathSync(path);
}
