// A fleet's ID comes from its repository, so it stays the same if Pulumi's state is lost.
import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { memoized } from "./cache.js";
import { FleetError } from "./errors.js";

export const fleetIdFile = "fleet-id";

/** Undefined for a project that has no `fleet-id` file, and is outside git or in a shallow clone. */
export const fleetIdOf = memoized(readFleetId);

export async function readFleetId(root: string): Promise<string | undefined> {
  const path = join(root, fleetIdFile);
  if (!existsSync(path)) return firstCommit(root);
  const id = readFileSync(path, "utf8").trim();
  if (/^[^\s\p{C}\ufffd]{1,300}$/u.test(id)) return id;
  throw new FleetError(`${fleetIdFile} must hold one word, saved as UTF-8.`, "put the file back from git.");
}

/** The repository's first commit, followed by the project's folder, since one repository may have several fleets. */
async function firstCommit(root: string): Promise<string | undefined> {
  const git = async (...args: string[]): Promise<string> =>
    (await promisify(execFile)("git", args, { cwd: root })).stdout;
  try {
    const [place, commit] = await Promise.all([
      git("rev-parse", "--is-shallow-repository", "--show-prefix"),
      git("rev-list", "--first-parent", "--max-parents=0", "HEAD"),
    ]);
    const [isShallow, folder] = place.split("\n");
    // A shallow clone reports its oldest fetched commit as the first one, which would give the wrong ID.
    if (isShallow !== "false") return undefined;
    return folder ? `${commit.trim()}/${encodeURI(folder)}` : commit.trim();
  } catch {
    return undefined;
  }
}
