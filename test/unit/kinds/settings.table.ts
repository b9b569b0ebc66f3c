import { expect } from "vitest";
import { keys } from "../../../components/settings/host/keys.js";
import { files } from "../../../components/spec/host/files.js";
import { sha256 } from "../../../src/hash.js";
import { renderTemplate } from "../../../src/templates.js";
import { home, secret, table } from "../../support/planning.js";
import { profileFolders } from "./hosts.js";

const [config, env] = [`${home}/config.yaml`, `${home}/.env`];
const model = (name: string) => ({ keys: { [config]: { "model.default": name } } });
const token = { keys: { [env]: { BOT_TOKEN: secret("bot") } } };
const both = { keys: { ...model("a").keys, ...token.keys } };

const path = "/home/agent/backup.timer";
function timer(description: string) {
  const values = { name: "backup", description, triggers: [] };
  const hash = sha256(renderTemplate("systemd.timer", values));
  return { files: { [path]: { mode: "644", template: "systemd.timer", values, sha256: hash } } };
}

export default [
  table("keys", keys, { was: model("a"), now: model("a"), secrets: { bot: "first-token-value" } }, [
    {
      when: "the host is new",
      was: undefined,
      then: { changes: ["add ~/.hermes/config.yaml: model.default (pending)"], writes: ["~/.hermes/config.yaml"] },
      changedPaths: ["~/.hermes/config.yaml"],
    },
    { when: "nothing changed", then: {} },
    { when: "the agent added a key of its own", files: { [config]: (text) => `${text}theme: dark\n` }, then: {} },
    {
      when: "someone edited our key",
      files: { [config]: "# mine\nmodel:\n  default: b\ntheme: dark\n" },
      then: { changes: ["change ~/.hermes/config.yaml: model.default (edited)"], writes: ["~/.hermes/config.yaml"] },
      also: ({ writes }) => expect(writes[0]!.content).toBe('# mine\nmodel:\n  default: "a"\ntheme: dark\n'),
    },
    {
      when: "the inventory changed",
      now: model("b"),
      then: { changes: ["change ~/.hermes/config.yaml: model.default (pending)"], writes: ["~/.hermes/config.yaml"] },
    },
    {
      when: "we take over a key that someone had set",
      was: undefined,
      files: { [config]: "model:\n  default: b\n" },
      then: {
        changes: ["change ~/.hermes/config.yaml: model.default (pending)"],
        writes: ["~/.hermes/config.yaml, keeping a copy"],
      },
    },
    {
      when: "the key left the inventory",
      now: {},
      then: { changes: ["remove ~/.hermes/config.yaml: model.default (pending)"], writes: ["~/.hermes/config.yaml"] },
    },
    {
      when: "others can read the file",
      files: { [config]: { mode: "644" } },
      then: { changes: ["change ~/.hermes/config.yaml: mode (edited)"], writes: ["~/.hermes/config.yaml"] },
      changedPaths: [],
    },
    {
      when: "the file is broken",
      files: { [config]: "model: [\n" },
      then: {
        changes: ["change ~/.hermes/config.yaml (edited)"],
        refusals: ["~/.hermes/config.yaml is broken at line"],
      },
    },
    {
      when: "a secret was rotated",
      was: token,
      now: token,
      oldSecrets: { bot: "older-token-value" },
      then: { changes: ["change ~/.hermes/.env: BOT_TOKEN (pending)"], writes: ["~/.hermes/.env"] },
      also({ changes }) {
        expect(changes[0]).toMatchObject({ isRotation: true, isSecret: true });
        expect(JSON.stringify(changes)).not.toContain("token-value");
      },
    },
    {
      when: "a secret's source is out of reach",
      was: token,
      now: token,
      oldSecrets: { bot: "older-token-value" },
      secrets: {},
      then: { notes: ["BOT_TOKEN in ~/.hermes/.env was not checked against its source"] },
    },
    {
      when: "the host leaves the fleet, and keeps all but its secrets",
      was: both,
      context: { leaving: true },
      then: { changes: ["remove ~/.hermes/.env: BOT_TOKEN (pending)"], writes: ["~/.hermes/.env"] },
    },
    {
      when: "the key's profile is parked",
      was: undefined,
      now: { keys: { [`${home}/profiles/coder/config.yaml`]: { theme: "dark" } } },
      scripts: profileFolders(".off/coder"),
      then: {
        changes: ["add ~/.hermes/profiles/.off/coder/config.yaml: theme (pending)"],
        writes: ["~/.hermes/profiles/.off/coder/config.yaml"],
      },
      also: ({ changes }) => expect(changes[0]!.profile).toBe("coder"),
    },
  ]),

  table("files", files, { was: timer("one"), now: timer("one") }, [
    {
      when: "the host is new",
      was: undefined,
      then: { changes: ["add ~/backup.timer (pending)"], writes: ["~/backup.timer"] },
    },
    { when: "nothing changed", then: {} },
    {
      when: "someone edited it",
      files: { [path]: (text) => `${text}# mine\n` },
      then: { changes: ["change ~/backup.timer (edited)"], writes: ["~/backup.timer, keeping a copy"] },
      also: ({ changes }) => expect(changes[0]!.diff).toContain("-# mine"),
    },
    {
      when: "someone deleted it",
      files: { [path]: null },
      then: { changes: ["add ~/backup.timer (edited)"], writes: ["~/backup.timer"] },
    },
    {
      when: "the inventory changed",
      now: timer("two"),
      then: { changes: ["change ~/backup.timer (pending)"], writes: ["~/backup.timer"] },
      changedPaths: ["~/backup.timer"],
    },
    {
      when: "it left the inventory",
      now: {},
      then: { changes: ["remove ~/backup.timer (pending)"], writes: ["delete ~/backup.timer"] },
    },
    {
      when: "the operator supplies the same path",
      earlier: { claims: [path] },
      then: { refusals: ["~/backup.timer is one of hermes-fleet's own files"] },
    },
  ]),
];
