// Names in Hermes's repository, resolved by the operator's own git, so that their mirrors and credentials apply.
import { execFile } from "node:child_process";
import { appendFile, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { FleetError } from "../errors.js";
import { Redactor } from "../secrets/redact.js";

export const officialRepository = "https://github.com/NousResearch/hermes-agent.git";

export interface Pin {
  /** The tag or branch, as the repository spells it. */
  name: string;
  isTag: boolean;
  version: string;
  commit: string;
}

export interface Repository {
  url: string;
  isSecret?: boolean;
}

type Git = (...args: string[]) => Promise<string>;

const timeoutMs = 120_000;

export async function resolvePin(repository: Repository, wanted: string): Promise<Pin> {
  const folder = await mkdtemp(join(tmpdir(), "hermes-fleet-"));
  const git = gitIn(folder, repository);
  try {
    await git("init", "--quiet", "--bare");
    // Not an argument, because the address may hold a token.
    await appendFile(join(folder, "config"), `[remote "origin"]\nurl = ${JSON.stringify(repository.url)}\n`);
    const listed = await git("ls-remote", "--refs", "--tags", "--heads", "origin");
    const ref = chooseRef(listed.match(/refs\/\S+/g) ?? [], wanted);
    await git("fetch", "--quiet", "--no-tags", "--depth=1", "--filter=blob:none", "origin", ref);
    const commit = (await git("rev-parse", "FETCH_HEAD^{commit}")).trim();
    return { name: shortName(ref), isTag: isTag(ref), version: await versionAt(git, commit), commit };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function gitIn(folder: string, { url, isSecret }: Repository): Git {
  const redactor = new Redactor();
  if (isSecret) redactor.add(url);
  const options = { timeout: timeoutMs, maxBuffer: Infinity };
  return async (...args) => {
    try {
      return (await promisify(execFile)("git", [`--git-dir=${folder}`, ...args], options)).stdout;
    } catch (error) {
      const { code, killed, stderr = "" } = error as { code?: string; killed?: boolean; stderr?: string };
      if (code === "ENOENT") throw new FleetError("There is no git on PATH.", "install git.");
      const cause = killed ? `no answer in ${timeoutMs / 1000}s` : stderr.trim().split("\n")[0];
      throw new FleetError(
        redactor.text(`git could not read ${url}: ${cause}`),
        "check that git reaches it from here. For a mirror, set hermes.installEnv.HERMES_REPO_URL, or git's insteadOf.",
      );
    }
  };
}

const isTag = (ref: string): boolean => ref.startsWith("refs/tags/");
const shortName = (ref: string): string => ref.replace(/^refs\/\w+\//, "");

export function chooseRef(refs: string[], wanted: string): string {
  const releases = releasesIn(refs);
  const spellings = [wanted, `refs/tags/${wanted}`, `refs/heads/${wanted}`];
  const exact = wanted === "latest" ? releases.slice(0, 1) : refs.filter((ref) => spellings.includes(ref));
  const [found, rival] = exact.length > 0 ? exact : refs.filter((ref) => ref === `refs/tags/v${wanted}`);
  if (rival) throw new FleetError(`${wanted} is both a tag and a branch.`, `write ${found} or ${rival}.`);
  if (found) return found;
  const newest = releases.slice(0, 5).map(shortName).join(", ");
  throw new FleetError(
    wanted === "latest" ? "The repository has no release tag." : `The repository has no tag or branch "${wanted}".`,
    newest ? `choose a branch, or a release such as ${newest}.` : "choose a branch.",
  );
}

/** Newest first. Upstream tagged by date before it tagged by version, so every date is older than every version. */
function releasesIn(refs: string[]): string[] {
  const numbers = (ref: string): string => shortName(ref).replace(/^v/, "");
  const isDate = (ref: string): number => Number(/^\d{4}\./.test(numbers(ref)));
  return refs
    .filter((ref) => /^refs\/tags\/v?\d+(\.\d+){2,}$/.test(ref))
    .sort((a, b) => isDate(a) - isDate(b) || compareVersions(numbers(b), numbers(a)));
}

export function compareVersions(a: string, b: string): number {
  return a.localeCompare(b, "en", { numeric: true });
}

/** A tag's name is no guide: 0.19.0 is tagged with a date. */
async function versionAt(git: Git, commit: string): Promise<string> {
  for (const file of ["hermes_cli/__init__.py", "pyproject.toml"]) {
    if (!(await git("ls-tree", commit, file))) continue;
    const text = await git("cat-file", "blob", `${commit}:${file}`);
    const version = /^(?:__version__|version) *= *["'](\d+\.\d+\.\d+[\w.+]*)["']/m.exec(text)?.[1];
    if (version && version !== "0.0.0") return version;
  }
  throw new FleetError(
    `Commit ${commit} does not state a version of Hermes.`,
    "choose another, or write hermes.version and hermes.commit by hand.",
  );
}
