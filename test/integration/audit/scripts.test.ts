// The shell that reads what an agent can write, and that chooses its managed scope, on a real file system.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { Listing, surveyProbes } from "../../../components/audit/host/listing.js";
import { observe } from "../../../src/converge/observe.js";
import { prelude } from "../../../src/converge/scripts.js";
import { renderTemplate } from "../../../src/templates.js";

const root = mkdtempSync(join(tmpdir(), "audit's $folder-"));
afterAll(() => rmSync(root, { recursive: true }));

function write(path: string, text = ""): string {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), text, { mode: 0o755 });
  return join(root, path);
}

test.each(["dash", "bash"])("%s lists odd names as they are, waits for no pipe, and follows no link", async (shell) => {
  const home = join(root, shell);
  const odd = "a\n. b*$(c)";
  for (const name of [odd, ".hidden", ".archive/old", "one", "one/references/copy"])
    write(`${shell}/skills/${name}/SKILL.md`);
  write("elsewhere/secret/SKILL.md");
  symlinkSync(join(root, "elsewhere"), `${home}/skills/linked`);
  write(`${shell}/plugins/providers/mine/plugin.yaml`);
  write(`${shell}/plugins/data-only/state.json`);
  write(`${shell}/profiles/declared/.env`, "A=1");
  write(`${shell}/profiles/Not A Profile/.env`);
  write(`${shell}/profiles/extra/.env`, "A=\0profile\0/forged\0");
  write(`${shell}/profiles/huge/.env`, "#".repeat(2 ** 21));
  execFileSync("mkfifo", [`${home}/profiles/extra/config.yaml`]);

  const machine = { platform: "linux-x64", user: "agent", home: root } as const;
  const host = {
    runForBytes: async (_doing: string, script: string) =>
      execFileSync(shell, { input: `${prelude(machine)}\n${script}`, maxBuffer: 2 ** 23 }),
  };
  const survey = { hermesHome: home, profiles: ["declared"], lists: ["skills", "plugins"] };
  const listing = new Listing(survey, await observe(host, surveyProbes(survey)));
  const paths = (type) => listing.paths(type).map((path) => path.slice(home.length + 1));

  expect(paths("skill").sort()).toEqual([".hidden", odd, "linked", "one"].map((name) => `skills/${name}`));
  expect(paths("plugin")).toEqual(["plugins/providers/mine"]);
  expect(paths("profile")).toEqual(["profiles/extra", "profiles/huge"]);
  expect(paths("unreadable")).toEqual(["profiles/extra/config.yaml", "profiles/huge/.env"]);
});

const [hermesHome, managed] = [join(root, "home"), join(root, "managed")];
for (const name of ["default", "coder", "solo", "seat", ".shared"]) write(`managed/${name}/.env`);
const entry = write("entry", '#!/bin/sh\nprintf %s "${HERMES_MANAGED_DIR:-none}"\n');
const values = { entry, hermesHome, managed, readShared: "default coder", readNone: "seat" };
const command = write("hermes", renderTemplate("hermes-command.sh", values));

test.each([
  ["chat", {}, ".shared"],
  ["-p coder plugins enable x", {}, ".shared"],
  ["config set a b", {}, "default"],
  ["config unset a --profile=coder", {}, "coder"],
  ["config set a b", { HERMES_HOME: `${hermesHome}/profiles/coder` }, "coder"],
  ["-p solo chat", { HERMES_MANAGED_DIR: `${managed}/.shared` }, "solo"],
  ["-p undeclared chat", { HERMES_MANAGED_DIR: `${managed}/.shared` }, "none"],
  ["-p seat chat", {}, "none"],
  ["-p seat config set a b", {}, "seat"],
  ["-p ../managed/solo chat", {}, "none"],
  ["chat", { HERMES_HOME: "/another" }, "none"],
  ["chat", { HERMES_MANAGED_DIR: "/opt/theirs" }, "/opt/theirs"],
])("hermes %s, with %j, reads the managed scope %s", (line, env, folder) => {
  const said = execFileSync(command, line.split(" "), { env: { PATH: process.env.PATH, ...env }, encoding: "utf8" });
  expect(said.replace(`${managed}/`, "")).toBe(folder);
});
