import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { FleetError } from "../../errors.js";

const submoduleMode = "160000";

/** A commit's files in a folder of their own. The repository's work tree and index are never touched. */
export class Checkout {
  readonly commit: string;
  /** The project's folder as of that commit. It may not exist. */
  readonly root: string;
  /** Whether everything in the repository has been copied, and not the project's folder alone. */
  whole: boolean;
  private readonly repository: string;
  private readonly scratch: string;
  private readonly prefix: string;

  constructor(project: string, ref: string) {
    const noRepository = "diff compares with a commit, so run it in a fleet that git keeps.";
    const [repository = "", prefix = ""] = git(project, ["rev-parse", "--show-toplevel", "--show-prefix"], {
      next: noRepository,
    }).split("\n");
    this.commit = commitOf(repository, ref);
    this.repository = repository;
    this.prefix = prefix;
    this.whole = prefix === "";
    this.scratch = mkdtempSync(join(tmpdir(), "hermes-fleet-base-"));
    this.root = join(this.scratch, "files", prefix);
  }

  copyProject(): void {
    this.copy(this.repository, this.commit, this.prefix || ".", join(this.scratch, "files"));
  }

  copyRepository(): void {
    this.copy(this.repository, this.commit, ".", join(this.scratch, "files"));
    this.whole = true;
  }

  remove(): void {
    rmSync(this.scratch, { recursive: true, force: true });
  }

  private copy(repository: string, commit: string, path: string, to: string): void {
    const env = { GIT_INDEX_FILE: join(this.scratch, randomUUID()), GIT_LITERAL_PATHSPECS: "1" };
    const unshared = ["-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false"];
    const run = (args: string[], input?: string): string => git(repository, [...unshared, ...args], { env, input });
    run(["read-tree", "--no-recurse-submodules", commit]);
    const listing = run(["ls-files", "--stage", "-z", "--", path]);
    const entries = [...listing.matchAll(/(\d+) (\w+) \d\t([^\0]+)\0/g)];
    mkdirSync(to, { recursive: true });
    run(
      ["checkout-index", "--force", "-z", "--stdin", `--prefix=${to}/`],
      entries.map((entry) => `${entry[3]}\0`).join(""),
    );
    for (const [, mode, id = "", name = ""] of entries) {
      const submodule = join(repository, name);
      if (mode === submoduleMode && existsSync(join(submodule, ".git"))) this.copy(submodule, id, ".", join(to, name));
    }
  }
}

function commitOf(repository: string, ref: string): string {
  return git(repository, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`], {
    problem: `git knows no commit called "${ref}".`,
    next: "name a branch, tag or commit with --base. A shallow clone, as CI makes, must fetch it first.",
  }).trim();
}

interface GitOptions {
  env?: Record<string, string>;
  input?: string;
  problem?: string;
  next?: string;
}

function git(cwd: string, args: string[], { env, input, problem, next }: GitOptions): string {
  const options = { cwd, input, env: { ...process.env, ...env }, maxBuffer: Infinity };
  const { status, stdout, stderr, error } = spawnSync("git", args, { ...options, encoding: "utf8" });
  if (status === 0) return stdout;
  if (status === null && error) throw new FleetError(`git could not be run: ${error.message}`, "install git.");
  throw new FleetError(problem ?? `git failed: ${stderr.trim()}`, next);
}
