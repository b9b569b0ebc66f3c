// The SDK's own installer runs. Only its download is replaced, by a script that takes the official one's arguments.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { pinnedPulumi, prepareEngine } from "../../../src/pulumi/engine/install.js";
import { Project } from "../../support/project.js";

const download = vi.spyOn(createRequire(import.meta.url)("@pulumi/pulumi/automation/download"), "download");
const installer = `while [ $# -gt 0 ]; do case $1 in --install-root) root=$2 ;; --version) version=$2 ;; esac; shift; done
  mkdir -p "$root/bin"; printf '#!/bin/sh\\necho v%s\\n' "$version" >"$root/bin/pulumi"; chmod +x "$root/bin/pulumi"`;
let project: Project;
let path: string;

beforeEach(() => {
  project = new Project();
  mkdirSync((path = join(project.root, "path")));
  for (const program of ["mkdir", "chmod"]) symlinkSync(`/bin/${program}`, join(path, program));
  vi.stubEnv("PATH", path).stubEnv("PULUMI_HOME", project.env.PULUMI_HOME);
  download.mockReset().mockResolvedValue(installer);
});
afterEach(() => {
  vi.unstubAllEnvs();
  project.remove();
});

test("with no pulumi, the pinned one is fetched once and put on PATH", async () => {
  const bin = await prepareEngine(project.root);
  expect(execFileSync("pulumi", ["version"], { encoding: "utf8", env: { ...process.env } })).toBe(`v${pinnedPulumi}\n`);
  vi.stubEnv("PATH", path);
  expect(await prepareEngine(project.root)).toBe(bin);
  expect(download).toHaveBeenCalledOnce();
});

test("the operator's own pulumi is left to serve", async () => {
  project.write("path/pulumi", "");
  expect(await prepareEngine(project.root)).toBeUndefined();
  expect(download).not.toHaveBeenCalled();
});

test("a download that is cut short leaves no engine, and says what to do", async () => {
  download.mockResolvedValue(`${installer}\necho connection reset >&2; exit 1`);
  await expect(prepareEngine(project.root)).rejects.toThrow(/connection reset[^]*install Pulumi 3\.125 or later/);
  expect(readdirSync(join(project.env.PULUMI_HOME, "versions"))).toEqual([]);
});

test("a pinned toolkit that is not installed is never swapped for the running one", async () => {
  project.write("package.json", '{ "dependencies": { "hermes-fleet": "file:../elsewhere" } }');
  execFileSync("/bin/rm", ["-r", join(project.root, "node_modules")]);
  await expect(prepareEngine(project.root)).rejects.toThrow("npm ci");
});
