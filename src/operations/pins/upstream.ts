// A tag, branch or commit of Hermes's repository becomes the version, commit and branch that an inventory declares.
import { hermesSchema } from "../../../components/hermes/render.js";
import { FleetError } from "../../errors.js";
import { abilitiesOf } from "../../hermes/releases.js";
import { ScratchClone, type Repository } from "./git.js";
import {
  chooseBranch,
  chooseRef,
  isReleaseBranch,
  isTag,
  mainBranch,
  releasesIn,
  shortName,
  versionInName,
} from "./refs.js";

export const officialRepository = "https://github.com/NousResearch/hermes-agent.git";

export interface Revision {
  /** The tag or branch, as the repository spells it, or the digits that were given of a commit. */
  name: string;
  isTag: boolean;
  version: string;
  commit: string;
}

export interface Pin extends Revision {
  /** A branch that contains the commit, when main does not. */
  branch?: string;
}

/** `wanted` is a name, or a function that picks one of the repository's refs. */
export function resolvePin(repository: Repository, wanted: string | ((refs: string[]) => string)): Promise<Pin> {
  return ScratchClone.use(repository, async (clone) => {
    const refs = await clone.remoteRefs();
    const ref = typeof wanted === "string" ? chooseRef(refs, wanted) : wanted(refs);
    // Upstream has a great many other branches, which are fetched only for a commit that these lack.
    const likely = refs.filter((one) => one === ref || one === mainBranch || isReleaseBranch(one));
    const first = [...new Set([...likely, ...releasesIn(refs)])];
    if (first.length > 0) await clone.fetch(first);
    const commit = refs.includes(ref) ? await clone.commitOf(ref) : await find(clone, ref);
    const revision = await describe(clone, ref, commit);
    const branch = await branchFor(clone, revision, ref);
    return { ...revision, ...(branch && { branch }) };
  });
}

/** Quicker than a pin, because a release's own tag gives its version with no history. */
export function latestRelease(repository: Repository): Promise<Revision> {
  return ScratchClone.use(repository, async (clone) => {
    const ref = chooseRef(await clone.remoteRefs(), "latest");
    await clone.fetch([ref], 1);
    return describe(clone, ref, await clone.commitOf(ref));
  });
}

async function describe(clone: ScratchClone, ref: string, commit: string): Promise<Revision> {
  return { name: shortName(ref), isTag: isTag(ref), version: await versionAt(clone, commit), commit };
}

async function find(clone: ScratchClone, digits: string): Promise<string> {
  const [commit, rival] = await inAnyBranch(clone, () => clone.commitsStartingWith(digits));
  if (rival) throw new FleetError(`More than one commit starts with ${digits}.`, "give all 40 digits.");
  if (commit) return commit;
  throw new FleetError(`No branch or release of the repository has a commit ${digits}.`, "check it, or choose a tag.");
}

async function inAnyBranch(clone: ScratchClone, search: () => Promise<string[]>): Promise<string[]> {
  const found = await search();
  if (found.length > 0) return found;
  await clone.fetch(["refs/heads/*"]);
  return search();
}

/**
 * The version that Hermes will report, without the `+N.gSHA` that it adds past a tag. Older source states it. Newer
 * source says 0.0.0, and takes it from the highest release behind the commit, whose tag may still be a date.
 */
async function versionAt(clone: ScratchClone, commit: string): Promise<string> {
  const stated = await versionInSource(clone, commit);
  if (stated) return stated;
  const releases = releasesIn(await clone.tagsBehind(commit));
  const tagged =
    releases.map(versionInName).find(Boolean) ?? (releases[0] && (await versionInSource(clone, releases[0])));
  if (tagged) return tagged;
  throw new FleetError(
    `Commit ${commit} states no version of Hermes, and follows no release tag that gives one.`,
    "choose another. If the repository is a mirror, copy upstream's tags to it.",
  );
}

async function versionInSource(clone: ScratchClone, revision: string): Promise<string | undefined> {
  for (const file of ["hermes_cli/__init__.py", "pyproject.toml"]) {
    const text = (await clone.fileAt(revision, file)) ?? "";
    const version = /^(?:__version__|version) *= *["'](\d+\.\d+\.\d+[\w.+]*)["']/m.exec(text)?.[1];
    if (version && version !== "0.0.0") return version;
  }
  return undefined;
}

/** The installer of a release with a package manager refuses a commit that is not on its branch, by default main. */
async function branchFor(clone: ScratchClone, revision: Revision, asked: string): Promise<string | undefined> {
  const { name, version, commit } = revision;
  const ref = chooseBranch(await inAnyBranch(clone, () => clone.branchesContaining(commit)), asked);
  if (!ref && abilitiesOf(version).hasPackageManager) {
    throw new FleetError(
      `${name} is on no branch of the repository, so Hermes's installer would refuse it.`,
      "choose another. If the repository is a mirror, copy upstream's branches to it.",
    );
  }
  if (!ref || ref === mainBranch) return undefined;
  if (hermesSchema.shape.branch.safeParse(shortName(ref)).success) return shortName(ref);
  throw new FleetError(
    `The commit is on the branch "${shortName(ref)}", whose name hermes.branch cannot hold.`,
    'put it on a branch named with letters, digits and "_./+-".',
  );
}
