// What the names of upstream's tags and branches mean.
import { FleetError } from "../../errors.js";
import { isNewerThanTested } from "../../hermes/releases.js";

export const mainBranch = "refs/heads/main";

export const isTag = (ref: string): boolean => ref.startsWith("refs/tags/");
export const shortName = (ref: string): string => ref.replace(/^refs\/\w+\//, "");
export const isReleaseBranch = (ref: string): boolean => ref.startsWith("refs/heads/release/");

const numbersOf = (ref: string): string => shortName(ref).replace(/^v/, "");
const isDate = (ref: string): boolean => /^\d{4}\./.test(numbersOf(ref));

export function compareVersions(a: string, b: string): number {
  return a.localeCompare(b, "en", { numeric: true });
}

/**
 * Newest first, with no canary or other pre-release. Upstream tagged by date before it tagged by version, so every date
 * is older than every version.
 */
export function releasesIn(refs: string[]): string[] {
  return refs
    .filter((ref) => /^refs\/tags\/v?\d+(\.\d+){2,}$/.test(ref))
    .sort((a, b) => Number(isDate(a)) - Number(isDate(b)) || compareVersions(numbersOf(b), numbersOf(a)));
}

/** The version that Hermes takes from a tag's name, which must be exactly `vX.Y.Z` and not a date. */
export function versionInName(ref: string): string | undefined {
  return /^refs\/tags\/v(\d{1,3}\.\d+\.\d+)$/.exec(ref)?.[1];
}

export function newestSupported(refs: string[]): string {
  const found = releasesIn(refs).find((ref) => isDate(ref) || !isNewerThanTested(numbersOf(ref)));
  if (!found) throw new FleetError("The repository has no tag of a release that hermes-fleet supports.");
  return found;
}

/** The whole name of the tag or branch that is meant, or else the digits of a commit. */
export function chooseRef(refs: string[], wanted: string): string {
  const releases = releasesIn(refs);
  const spellings = [wanted, `refs/tags/${wanted}`, `refs/heads/${wanted}`];
  const exact = wanted === "latest" ? releases.slice(0, 1) : refs.filter((ref) => spellings.includes(ref));
  const [found, rival] = exact.length > 0 ? exact : refs.filter((ref) => ref === `refs/tags/v${wanted}`);
  if (rival) throw new FleetError(`${wanted} is both a tag and a branch.`, `write ${found} or ${rival}.`);
  if (found) return found;
  if (/^[0-9a-f]{7,40}$/i.test(wanted)) return wanted.toLowerCase();
  const newest = releases.slice(0, 5).map(shortName).join(", ");
  throw new FleetError(
    wanted === "latest" ? "The repository has no release tag." : `The repository has no tag or branch "${wanted}".`,
    newest ? `choose a branch, a commit, or a release such as ${newest}.` : "choose a branch or a commit.",
  );
}

/** Of the branches that contain a commit: main, the one that was asked for, the oldest release branch, or any other. */
export function chooseBranch(branches: string[], asked: string): string | undefined {
  const sorted = branches.toSorted(compareVersions);
  return [mainBranch, asked].find((ref) => branches.includes(ref)) ?? sorted.find(isReleaseBranch) ?? sorted[0];
}
