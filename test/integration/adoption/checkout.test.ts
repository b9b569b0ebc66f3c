import { execFileSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { hostScript, prelude } from "../../../src/converge/scripts.js";

const makeCheckout = `
  git() { command git -c user.name=t -c user.email=t@example.net "$@"; }
  commit() { git commit -q --allow-empty -m next; }
  stamp() { printf '{\\n"commit": "%s",\\n"baseVersion": "%s"\\n}\\n' "$(git rev-parse HEAD)" "$1" >install-stamp.json; }
  git init -q -b main . && mkdir hermes_cli && echo 'version = "0.0.0"' >pyproject.toml && commit`;
const decline = `state=installs/$(printf %s "$PWD" | sha256sum | cut -c1-16) && mkdir -p $state
  printf '{\\n "schema": 1,\\n "declined": [\\n  "agent-browser",\\n  "cua-driver"\\n ]\\n}\\n' >$state/declined-packages.json`;
const upstream = (branch: string) => `git update-ref refs/remotes/origin/${branch} HEAD`;

test.each([
  { has: "a stamp", setUp: "stamp 0.22.2", version: "0.22.2" },
  { has: "a stamp from before a pull", setUp: "stamp 0.22.2; commit; git tag -am x v0.22.3", version: "0.22.3" },
  { has: "a stamp that says 0.0.0", setUp: "stamp 0.0.0; git tag v0.22.2", version: "0.22.2" },
  {
    has: "other kinds of tag, and a commit past them",
    setUp: "for tag in v0.9.0 v0.22.2 v2026.7.20 v0.23.0+canary.1; do git tag $tag; done; commit",
    version: "0.22.2",
  },
  { has: "its version in its source", setUp: `echo 'version = "0.19.0"' >pyproject.toml`, version: "0.19.0" },
  { has: "no tag", setUp: "stamp unknown" },
  { has: "a commit of main", setUp: `${upstream("a")}; ${upstream("main")}; git checkout -q --detach` },
  {
    has: "a commit of a release branch",
    setUp: `${upstream("main")}; commit; ${upstream("release/0.22")}; git checkout -q --detach`,
    branch: "release/0.22",
  },
  { has: "opt-outs", setUp: decline, declined: "agent-browser,cua-driver" },
])("scan reads a checkout that has $has", ({ setUp, version = "", branch = "main", declined = "" }) => {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "scan it's-")));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const machine = { platform: "linux-x64", user: "agent", home: cwd } as const;
  const functions = [prelude(machine), hostScript("adoption/scan", { hermes_home: cwd })];
  const script = [makeCheckout, setUp, ...functions, 'describe_install "$PWD/.hermes/bin/hermes" 2>/dev/null'];
  const line = execFileSync("sh", ["-c", script.join("\n")], { cwd, encoding: "utf8" });
  const commit = expect.stringMatching(/^[0-9a-f]{40}$/);
  expect(line.slice(0, -1).split("\t")).toEqual(["installer", version, commit, branch, cwd, declined]);
});
