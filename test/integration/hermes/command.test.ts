import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { holdWrite } from "../../../src/converge/hold.js";
import { withHold } from "../../../src/operations/recover/recovery.js";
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

describe("on a release whose clients start a gateway of their own", () => {
  const fleet = join(folder, "fleet");
  const guarded = join(folder, "guarded");
  writeFileSync(guarded, renderTemplate("hermes-command.sh", { entry, hermesHome, fleet }), { mode: 0o755 });
  const hold = (action, profile?) =>
    holdWrite({ hold: "" }, withHold([], action, { profile, reason: '"action":"stop","by"' })).content;
  const states = {
    serving: {},
    changing: { "transaction/armed": "" },
    stopped: { "hold.json": hold("stop") },
    "coder stopped": { "hold.json": hold("stop", "coder") },
    "rolled back": { "hold.json": hold("rollback") },
    "held by a damaged file": { "hold.json": "{" },
  };

  test.for([
    ["serving", "chat", true],
    ["serving", "gateway ensure", true],
    ["rolled back", "-z hello", true],
    ["changing", "", false],
    ["changing", "gateway ensure", false],
    ["changing", "config get model", true],
    ["stopped", "--tui", false],
    ["stopped", "-z status", false],
    ["stopped", "-p coder chat -q hi", false],
    ["stopped", "desktop", false],
    ["stopped", "gateway status", true],
    ["stopped", "logs", true],
    ["stopped", "--version", true],
    ["coder stopped", "chat", true],
    ["coder stopped", "-p code chat", true],
    ["coder stopped", "chat --profile=coder", false],
    ["held by a damaged file", "chat", false],
  ] as const)("%s: hermes %s runs: %s", ([state, line, runs]) => {
    rmSync(fleet, { recursive: true, force: true });
    for (const [path, text] of Object.entries(states[state])) {
      mkdirSync(dirname(join(fleet, path)), { recursive: true });
      writeFileSync(join(fleet, path), text);
    }
    const args = line.split(" ").filter(Boolean);
    expect(spawnSync(guarded, args, { env: {}, encoding: "utf8" })).toMatchObject(
      runs ? { status: 7, stdout: `${[hermesHome, ...args].join("\n")}\n` } : { status: 1, stdout: "" },
    );
  });
});
