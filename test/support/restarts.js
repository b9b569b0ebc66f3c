// What `diff` says of restarts with no host, beside what `preview` finds on the host.
import { execFileSync } from "node:child_process";
import { preview } from "../../src/operations/preview.js";
import { review } from "../../src/operations/review/compare.js";
import { connected, targetNamed } from "./direct.js";

/** Commits the project as it is, to be the base of the next comparison. The host must match it. */
export function commitBase({ root }) {
  const git = (...args) => execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@t", ...args], { cwd: root });
  git("init", "--quiet");
  git("add", "--all", "--", ".", ":!node_modules");
  git("commit", "--quiet", "--allow-empty", "--message=base");
}

export async function interruptionsOf(project, name) {
  const previewed = await connected(targetNamed(project, name), preview, { root: project.root });
  if (previewed.problem) throw new Error(previewed.problem);
  const [diffed] = review(project.root, "HEAD", { hosts: [name] }).hosts;
  const [diff, onHost] = [diffed, previewed].map(({ restarts, stops }) => ({ restarts, stops }));
  return { diff, preview: onHost };
}
