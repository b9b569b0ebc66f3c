// Git repositories: a project, and stand-ins for upstream's.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Runs git with none of this machine's settings. */
export function git(cwd, ...args) {
  const author = ["-c", "user.name=Test", "-c", "user.email=test@example.net", "-c", "init.defaultBranch=main"];
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  return execFileSync("git", [...author, ...args], { cwd, env, encoding: "utf8", stdio: "pipe" });
}

/** Commits everything in a folder, which becomes a repository if it is not one. */
export function commitAll(folder) {
  git(folder, "init", "--quiet");
  git(folder, "add", "--all");
  git(folder, "commit", "--quiet", "--allow-empty", "--message", "Change the fleet");
}

/** Variables that make git go to this address for upstream's repository. */
export function upstreamAt(url) {
  return {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: `url.${url}.insteadOf`,
    GIT_CONFIG_VALUE_0: "https://github.com/NousResearch/hermes-agent.git",
  };
}

/** A small repository with each shape of history that upstream has. Returns its commits by name. */
export function makeUpstream(folder) {
  const commits = {};
  const commit = (name, version, ...tags) => {
    writeFileSync(join(folder, "pyproject.toml"), `[project]\nversion = "${version}"\n`);
    git(folder, "add", "--all");
    git(folder, "commit", "--quiet", "--allow-empty", "--message", name);
    for (const tag of tags) git(folder, "tag", "--message", tag, tag);
    commits[name] = git(folder, "rev-parse", "HEAD").trim();
  };
  mkdirSync(folder, { recursive: true });
  git(folder, "init", "--quiet");
  git(folder, "config", "uploadpack.allowFilter", "true");
  commit("dated", "0.19.0", "v2026.7.20");
  commit("undated", "0.0.0");
  commit("first", "0.0.0", "v0.22.2");
  commit("second", "0.0.0", "v0.22.9");
  commit("next", "0.0.0", "v0.23.0");
  commit("tip", "0.0.0", "v0.23.1+canary.20261120T010203Z");
  git(folder, "checkout", "--quiet", "-b", "release/0.22", commits.second);
  commit("backport", "0.0.0", "v0.22.10");
  commit("hotfix", "0.0.0");
  git(folder, "checkout", "--quiet", "-b", "fix/login", commits.first);
  commit("topic", "0.0.0");
  git(folder, "checkout", "--quiet", "--detach", commits.first);
  commit("stray", "0.0.0", "v0.22.4");
  git(folder, "checkout", "--quiet", "main");
  return commits;
}
