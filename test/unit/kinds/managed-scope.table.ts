import { expect } from "vitest";
import { parse } from "yaml";
import { managedScope } from "../../../components/managed-scope/host/kind.js";
import { keys } from "../../../components/settings/host/keys.js";
import type { Plan } from "../../../src/converge/plan.js";
import { fleet, home, table } from "../../support/planning.js";
import { profileFolders } from "./hosts.js";

const managed = `${fleet}/managed`;
const pm = `hermes: { version: 0.22.2, commit: "${"a".repeat(40)}" }\n`;
const manual = "config: { approvals: { mode: manual }, model: { default: a } }\n";
const users = `${manual}env: { TELEGRAM_ALLOWED_USERS: { secret: { pulumi: users } } }\n`;
const filesIn = (...folders: string[]) =>
  folders.flatMap((folder) => ["config.yaml", ".env"].map((name) => `~/.hermes-fleet/managed/${folder}/${name}`));
const written = ({ writes }: Plan, name: string) =>
  `${writes.find(({ path }) => path === `${managed}/${name}`)?.content}`;
const asLinks = (files: string[]) =>
  files.map((path) => (path.endsWith(".yaml") ? `link ${path} to /etc/hermes/config.yaml` : path));

const locked = { was: manual, now: manual, secrets: { users: "1234,5678" } };
/** `keys` plans for what `managedScope` applied. */
const afterLock = { ...locked, after: [managedScope] };
const dropped = { [`${home}/config.yaml`]: "model:\n  default: a\n" };

export default [
  table("managedScope", managedScope, { ...locked, after: [keys] }, [
    { when: "no key decides access", was: undefined, now: "config: { model: { default: a } }", then: {} },
    {
      when: "the operator names a managed scope",
      was: undefined,
      now: `${manual}env: { HERMES_MANAGED_DIR: /opt/it }`,
      then: {},
    },
    {
      when: "the host is new",
      was: undefined,
      now: users,
      then: { writes: filesIn("default", ".shared") },
      also(plan) {
        expect(parse(written(plan, ".shared/config.yaml"))).toEqual({ approvals: { mode: "manual" } });
        expect(written(plan, ".shared/.env")).toBe(
          `HERMES_MANAGED_DIR=${managed}/.shared\nTELEGRAM_ALLOWED_USERS=1234,5678\n`,
        );
      },
    },
    { when: "nothing changed", then: {} },
    {
      when: "a secret's source is out of reach",
      was: users,
      now: users,
      oldSecrets: locked.secrets,
      secrets: {},
      then: {},
    },
    {
      when: "someone added to the lock",
      files: { [`${managed}/.shared/.env`]: (text) => `${text}GATEWAY_ALLOW_ALL_USERS=true\n` },
      then: {
        changes: ["change ~/.hermes-fleet/managed/.shared/.env (edited)"],
        writes: ["~/.hermes-fleet/managed/.shared/.env, keeping a copy"],
      },
      changedPaths: ["~/.hermes/.env"],
    },
    {
      when: "profiles that share a gateway agree on one key alone",
      was: undefined,
      now: `config: { approvals: { mode: smart, cron_mode: deny } }\nenv: { GATEWAY_ALLOWED_USERS: "1" }\nprofiles: { coder: { config: { approvals: { mode: manual } } } }`,
      then: { writes: filesIn("coder", "default", ".shared") },
      also(plan) {
        expect(parse(written(plan, ".shared/config.yaml"))).toEqual({ approvals: { cron_mode: "deny" } });
        expect(written(plan, ".shared/.env")).not.toContain("USERS");
        expect(parse(written(plan, "coder/config.yaml")).approvals.mode).toBe("manual");
      },
    },
    {
      when: "a key opens the agent up, or depends on its variables",
      was: undefined,
      now: "config: { approvals: { mode: 'off' }, telegram: { allow_from: '${ME}' } }",
      then: { writes: [...filesIn("default"), ...asLinks(filesIn(".shared"))] },
    },
    {
      when: "the gateway would also serve a profile that nobody declared",
      was: undefined,
      now: pm + manual,
      scripts: profileFolders("extra"),
      then: { writes: [...filesIn("default"), ...asLinks(filesIn(".shared"))], notes: ["not declared: extra"] },
    },
    { when: "the gateway does not serve that profile", scripts: profileFolders("extra", "default"), then: {} },
    {
      when: "the machine gets a managed scope of its own",
      scripts: { "kind=astray": "has /etc/hermes/config.yaml\n" },
      was: undefined,
      then: { writes: asLinks(filesIn("default", ".shared")), notes: ["/etc/hermes/config.yaml stays in force"] },
    },
    {
      when: "the last such key leaves the inventory",
      now: "config: { model: { default: a } }",
      then: {
        writes: filesIn("default", ".shared").map((path) => `delete ${path}`),
        tidy: ["removing managed folders"],
      },
    },
  ]),

  table("keys, once locked", keys, afterLock, [
    {
      when: "Hermes left a locked key out of the file that it saved",
      files: dropped,
      then: { writes: ["~/.hermes/config.yaml"] },
      changedPaths: [],
      also: ({ writes }) => expect(parse(`${writes[0]!.content}`).approvals).toEqual({ mode: "manual" }),
    },
    {
      when: "the lock has lost it too",
      files: { ...dropped, [`${managed}/.shared/config.yaml`]: "" },
      then: { changes: ["add ~/.hermes/config.yaml: approvals.mode (edited)"], writes: ["~/.hermes/config.yaml"] },
    },
    {
      when: "the host leaves the fleet, and with it the lock",
      files: dropped,
      context: { leaving: true },
      then: { writes: ["~/.hermes/config.yaml"] },
      also: ({ writes }) => expect(parse(`${writes[0]!.content}`).approvals).toEqual({ mode: "manual" }),
    },
  ]),
];
