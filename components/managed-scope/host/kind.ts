import { posix } from "node:path";
import * as z from "zod";
import { actionOf, causeOf, ownerOf, parseShared, scriptStep } from "../../../src/converge/index.js";
import type { Change, Kind, Observed, PlanPart, Planning } from "../../../src/converge/index.js";
import { isIssuedRef } from "../../../src/converge/issued.js";
import type { Manifest } from "../../../src/converge/manifest.js";
import { envValueProblem } from "../../../src/formats/env-value.js";
import { BrokenFileError } from "../../../src/formats/index.js";
import { isAccessKey, systemManagedFolder } from "../../../src/hermes/access-keys.js";
import type { Json } from "../../../src/json.js";
import { saltedHash } from "../../../src/secrets/hash.js";
import { isSecretRef } from "../../../src/secrets/reference.js";
import { sh } from "../../../src/shell.js";
import { folderReadBy, managedRoot, ownFolder, sharedFolder, type LockedAgents } from "../render.js";
import { isApplied, profileOf, readManaged, type AppliedScope } from "./dropped.js";
import { linksOf, managedFiles, managedProbes, sharingHome, type ManagedFile } from "./files.js";

const texts = z.record(z.string(), z.string());
const privateMode = "600";
const linkMark = "link";

/** The folders of Hermes's managed scope. They follow from the declared keys, and are wholly ours. */
export const managedScope: Kind<LockedAgents, AppliedScope> = {
  section: "managedScope",
  applied: z.object({ agents: z.record(z.string(), z.enum(["shared", "own", "none"])), folders: texts, files: texts }),

  probes: (declared = {}, applied, { machine }) =>
    [declared, applied?.agents ?? {}].flatMap((agents) => managedProbes(agents, machine)),

  plan(declared = {}, applied, planning) {
    const { plan, earlier, target, machine, salt } = planning;
    const { files, notes } = managedFiles(declared, {
      ...planning,
      valuesIn: (path) => declaredValues(path, planning),
      profiles: target.profiles,
      leavingFolders: earlier.moves.map(({ from }) => from),
    });
    plan.notes.push(...notes);
    // The lock follows a key that is being changed, and needs no line of its own for that.
    const followsKey = earlier.changes.some(
      ({ kind, cause, key = "" }) => kind === "keys" && cause === "pending" && isAccessKey(key),
    );
    const changes = planFiles(declared, files, applied, planning);
    plan.changes.push(...changes.filter(({ cause }) => cause === "edited" || !followsKey));

    const gone = Object.keys(applied?.files ?? {}).filter((path) => !files.some((file) => file.path === path));
    const folders = [...new Set(gone.map((path) => posix.dirname(path)))];
    plan.writes.push(...gone.map((path) => ({ path })));
    for (const item of followsKey ? [] : folders) {
      plan.changes.push({ kind: "lock", item, action: "remove", cause: "pending" });
    }
    const remove = sh`rmdir ${folders} ${managedRoot(machine)} 2>/dev/null || :`;
    if (gone.length > 0) plan.steps.tidy.push(scriptStep("removing managed folders", remove));
    return files.length > 0 ? recordOf(declared, files, machine, salt) : undefined;
  },
};

export function recordOf(
  agents: LockedAgents,
  files: ManagedFile[],
  machine: Planning["machine"],
  salt: string,
): AppliedScope {
  const folders = Object.entries(agents).flatMap(([agent, reads]) => {
    const folder = folderReadBy(profileOf(agent), reads, machine);
    // Where the default profile has no locked key, its gateway is given no folder.
    return folder && (reads === "own" || sharingHome(agents)) ? [[agent, folder] as const] : [];
  });
  const hashes = files.map(({ path, content }) => [path, markOf(content, salt)] as const);
  return { agents, folders: Object.fromEntries(folders), files: Object.fromEntries(hashes) };
}

const markOf = (content: string | undefined, salt: string): string =>
  content === undefined ? linkMark : saltedHash(salt, content);

function declaredValues(path: string, planning: Planning): Map<string, Json> {
  const { target, secrets, manifests } = planning;
  const values = Object.entries(target.keys?.[path] ?? {}).flatMap(([key, wanted]): [string, Json][] => {
    if (!isAccessKey(key) || isIssuedRef(wanted)) return [];
    if (!isSecretRef(wanted)) return [[key, wanted]];
    const secret = secrets.of(wanted.secret);
    // Without its source, a secret is known by what was last applied. The `keys` kind refuses one that cannot be written.
    const isUsable = "value" in secret && !(path.endsWith(".env") && envValueProblem(key, secret.value));
    const value = isUsable ? secret.value : appliedValue(path, key, manifests.own, planning);
    return value === undefined ? [] : [[key, value]];
  });
  return new Map(values);
}

/** Finds, in the agent's file or in its managed folder, the value that a manifest has the hash of. */
export function appliedValue(
  path: string,
  key: string,
  manifest: Manifest | undefined,
  { machine, observed }: Pick<Planning, "machine" | "observed">,
  planned?: Json,
): Json | undefined {
  const own = parseShared(path, observed);
  const managed = `${ownFolder(machine, profileOf(posix.dirname(path)))}/${posix.basename(path)}`;
  const isLocked = manifest?.applied.managedScope?.files[managed] !== undefined;
  const files = [
    own instanceof BrokenFileError ? undefined : own,
    isLocked ? readManaged(managed, observed) : undefined,
  ];
  return [planned, ...files.map((file) => file?.get(key))].find((value) => isApplied(value, path, key, manifest));
}

type Context = Pick<Planning, "machine" | "observed" | "salt"> & { plan: PlanPart };

export function planFiles(
  agents: LockedAgents,
  files: ManagedFile[],
  applied: AppliedScope | undefined,
  context: Context,
): Change[] {
  const { plan, machine, observed, salt } = context;
  const links = linksOf(agents, machine, observed);
  return files.flatMap(({ path, agent, content }): Change[] => {
    const found = links.includes(`linked ${path}`) ? linkMark : markOnHost(path, links, observed, salt);
    if (found === markOf(content, salt)) return [];
    const cause = causeOf(applied?.files[path], found);
    const link = content === undefined ? `${systemManagedFolder}/${posix.basename(path)}` : undefined;
    const keepCopy = cause === "edited" && found !== linkMark && !links.includes(`astray ${path}`);
    plan.writes.push({ path, content, link, mode: privateMode, keepCopy });
    // A process keeps the variables that it has once read.
    const isInUse = agents[agent] === "own" || posix.dirname(path) === sharedFolder(machine);
    if (isInUse) plan.changedPaths.push(`${agent}/${posix.basename(path)}`);
    return [{ kind: "lock", item: path, ...ownerOf(agent), action: actionOf(path, found), cause }];
  });
}

function markOnHost(path: string, links: string[], observed: Observed, salt: string): string | undefined {
  const file = observed.fileOrProblem(path);
  if (links.includes(`astray ${path}`) || file instanceof Error) return "damaged";
  return file && (file.mode === privateMode ? markOf(file.bytes.toString(), salt) : "exposed");
}
