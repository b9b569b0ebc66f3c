// A scratch copy of Hermes's repository, read by the operator's own git, so that their mirrors and credentials apply.
import { execFile } from "node:child_process";
import { appendFile, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { FleetError } from "../../errors.js";
import { Redactor } from "../../secrets/redact.js";

export interface Repository {
  url: string;
  isSecret?: boolean;
  /** How long to wait for its list of refs, which is the first thing that it is asked. */
  answerWithinMs?: number;
}

/** git is missing, or got no answer. Nothing is known about what the repository has. */
export class GitError extends FleetError {}

const timeoutMs = 300_000;

// A partial clone of a shallow mirror can make git start fetches within fetches without end, each for the commit at
// which the history is cut. So git may fetch nothing by itself, and each of our fetches states a depth.
const noLazyFetch = { GIT_NO_LAZY_FETCH: "1" };
const wholeHistory = 2 ** 31 - 1;

export class ScratchClone {
  private constructor(
    private readonly folder: string,
    private readonly repository: Repository,
  ) {}

  /** The clone starts empty, and is deleted afterwards. */
  static async use<T>(repository: Repository, work: (clone: ScratchClone) => Promise<T>): Promise<T> {
    const folder = await mkdtemp(join(tmpdir(), "hermes-fleet-"));
    try {
      const clone = new ScratchClone(folder, repository);
      await clone.git(["init", "--quiet", "--bare"]);
      // Not an argument, because the address may contain a token.
      await appendFile(join(folder, "config"), `[remote "origin"]\nurl = ${JSON.stringify(repository.url)}\n`);
      return await work(clone);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  /** The whole names of the repository's tags and branches. */
  async remoteRefs(): Promise<string[]> {
    const { answerWithinMs = 120_000 } = this.repository;
    const listed = await this.git(["ls-remote", "--refs", "--tags", "--heads", "origin"], answerWithinMs);
    return listed.match(/refs\/\S+/g) ?? [];
  }

  /** Fetches commits alone, under the same names. */
  async fetch(refs: string[], depth = wholeHistory): Promise<void> {
    const refspecs = refs.map((ref) => `+${ref}:${ref}`);
    await this.download(refspecs, "tree:0", depth);
  }

  async commitOf(ref: string): Promise<string> {
    return (await this.git(["rev-parse", `${ref}^{commit}`])).trim();
  }

  /** Only among fetched history: asked for an id, GitHub would also serve a commit that only a fork has. */
  async commitsStartingWith(digits: string): Promise<string[]> {
    return (await this.lines("rev-list", "--all")).filter((commit) => commit.startsWith(digits));
  }

  tagsBehind(commit: string): Promise<string[]> {
    return this.lines("for-each-ref", "--format=%(refname)", `--merged=${commit}`, "refs/tags");
  }

  branchesContaining(commit: string): Promise<string[]> {
    return this.lines("for-each-ref", "--format=%(refname)", `--contains=${commit}`, "refs/heads");
  }

  async fileAt(revision: string, path: string): Promise<string | undefined> {
    const [, tree] = /^tree (\w+)/.exec(await this.git(["cat-file", "commit", revision]))!;
    await this.fetchObject(tree!, revision);
    const [, blob] = /^\d+ blob (\w+)/.exec(await this.git(["ls-tree", tree!, path])) ?? [];
    if (!blob) return undefined;
    await this.fetchObject(blob, revision);
    return this.git(["cat-file", "blob", blob]);
  }

  /** Fetches a tree or file of a commit, unless a server that cannot filter has sent it already. */
  private async fetchObject(object: string, revision: string): Promise<void> {
    const objects = await this.lines("rev-list", "--objects", "--no-walk", "--missing=print", revision);
    // Negotiation is off, because a server that is told of our commits assumes that we have their files.
    if (objects.includes(`?${object}`))
      await this.download([object], "blob:none", 1, "fetch.negotiationAlgorithm=noop");
  }

  private async download(wanted: string[], filter: string, depth: number, ...more: string[]): Promise<void> {
    // A background gc would still be writing when the folder is deleted.
    const settings = ["gc.auto=0", "maintenance.auto=false", ...more].flatMap((setting) => ["-c", setting]);
    const flags = ["--quiet", "--no-tags", `--filter=${filter}`, `--depth=${depth}`];
    await this.git([...settings, "fetch", ...flags, "origin", ...wanted]);
  }

  private async lines(...args: string[]): Promise<string[]> {
    return (await this.git(args)).split("\n").filter(Boolean);
  }

  private async git(args: string[], timeout = timeoutMs): Promise<string> {
    // The timeout ends git but not its HTTP helper, which would wait on a silent server for ever.
    const helperGivesUp = { GIT_HTTP_LOW_SPEED_LIMIT: "1", GIT_HTTP_LOW_SPEED_TIME: String(timeout / 1000 + 1) };
    try {
      const options = { timeout, maxBuffer: Infinity, env: { ...process.env, ...noLazyFetch, ...helperGivesUp } };
      return (await promisify(execFile)("git", [`--git-dir=${this.folder}`, ...args], options)).stdout;
    } catch (error) {
      const { code, killed, stderr = "" } = error as { code?: string; killed?: boolean; stderr?: string };
      if (code === "ENOENT") throw new GitError("There is no git on PATH.", "install git.");
      const { url, isSecret } = this.repository;
      const redactor = new Redactor();
      if (isSecret) redactor.add(url);
      const cause = killed ? `no answer in ${timeout / 1000}s` : firstError(stderr);
      throw new GitError(
        redactor.text(`git could not read ${url}: ${cause}`),
        "check that git reaches it from here. For a mirror, set hermes.installEnv.HERMES_REPO_URL, or git's insteadOf.",
      );
    }
  }
}

/** A mirror that cannot filter draws a warning before whatever went wrong. */
function firstError(stderr: string): string {
  const lines = stderr.trim().split("\n");
  return lines.find((line) => !/^warning:/i.test(line)) ?? lines[0]!;
}
