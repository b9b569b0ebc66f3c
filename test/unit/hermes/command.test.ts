import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { renderTemplate } from "../../../src/templates.js";

const folder = mkdtempSync(join(tmpdir(), "fleet command's-"));
const [entry, wrapper, hermesHome] = ["entry", "hermes", "$home"].map((name) => join(folder, name));
writeFileSync(entry, `#!/bin/sh\nprintf '%s\\n' "$HERMES_HOME" "$@"\nexit 7\n`, { mode: 0o755 });
writeFileSync(wrapper, renderTemplate("hermes-command.sh", { entry, hermesHome }), { mode: 0o755 });
afterAll(() => rmSync(folder, { recursive: true }));

const hermes = (args: string[], env = {}) => spawnSync(wrapper, args, { env, encoding: "utf8" });

test.for([
  "update",
  "update --yes",
  "uninstall --full",
  "gateway install",
  "gateway start",
  "gateway restart",
  "-p coder gateway restart",
  "--profile=coder update",
  "gateway -p coder start",
  "--yolo -m some/model update",
  "gateway --accept-hooks restart",
])("refuses hermes %s", (line) => {
  expect(hermes(line.split(" "))).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("Next: ") });
});

test.for([
  [],
  ["--version"],
  ["config", "set", "terminal.cwd", "/a b/$c"],
  ["config", "set", "mode", "update"],
  ["-p", "update", "chat"],
  ["-z", "update"],
  ["-c", "update"],
  ["chat", "-q", "gateway restart", ""],
  ["skills", "update"],
  ["gateway", "status"],
  ["-p"],
])("passes on %j, and its exit code", (args) => {
  expect(hermes(args)).toMatchObject({ status: 7, stdout: `${[hermesHome, ...args].join("\n")}\n` });
});

test("keeps a HERMES_HOME that the user has set", () => {
  expect(hermes([], { HERMES_HOME: "/elsewhere" }).stdout).toBe("/elsewhere\n");
});
