// A project that git keeps.
import { execFileSync } from "node:child_process";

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
