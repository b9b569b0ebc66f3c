import { expect } from "vitest";
import { absent } from "../../../components/audit/host/absent.js";
import { exclusive } from "../../../components/audit/host/exclusive.js";
import { policy } from "../../../components/audit/host/policy.js";
import { declare } from "../../../components/declare.js";
import { hostSchema } from "../../../components/host-spec.js";
import { folders } from "../../../components/profiles/host/folders.js";
import { idOf } from "../../../components/profiles/host/job-store.js";
import { keys } from "../../../components/settings/host/keys.js";
import { home, table, type Row } from "../../support/planning.js";
import { profileFolders } from "./hosts.js";

const [config, env] = [`${home}/config.yaml`, `${home}/.env`];
const extra = `${home}/profiles/extra`;
const pm = `hermes: { version: 0.22.2, commit: "${"a".repeat(40)}" }\n`;
const token = "123456789:a-bot-token-of-the-usual-length-0123";

/** What the survey prints, from records of a type, a path and a text. */
const listing = (...records: string[][]) => ({
  survey_home: records.map(([type, path, text = ""]) => `\0${type}\0${path}\0${text}`).join(""),
});
const plus = (lines: string) => (text: string) => `${text}${lines}\n`;
const both = (yaml: string) => ({ was: yaml, now: yaml });

/** A row in which one line makes one key drift under one rule. */
const breaks = (rule: string, path: string, line: string, key: string, more: Partial<Row> = {}): Row => ({
  when: `the host has ${line}`,
  files: { [path]: plus(line) },
  then: { postponed: [`remove ${path.replace("/home/agent", "~")}: ${key} (edited)`], notes: [`[${rule}]`] },
  ...more,
});

const under = (relaxed: object) => ({
  ...declare(
    hostSchema.parse({ ssh: "agent@box", platform: "linux-x64", hermes: { version: "0.19.0", method: "pypi" } }),
  ),
  policy: relaxed,
});

const jobs = (...list: object[]) => ["file", `${home}/cron/jobs.json`, JSON.stringify({ jobs: list })];
const skill = (name: string) => ["skill", `${home}/skills/${name}`];
const movesAre = (...paths: string[]) =>
  paths.map((path) => expect.stringContaining(`${path} to ~/.hermes-fleet/saved/`));

export default [
  table("policy", policy, { ...both("config: { model: { default: a } }"), after: [keys] }, [
    { when: "nothing was added", then: {} },
    {
      when: "the host has what Hermes itself writes",
      files: {
        [config]: plus(
          "approvals: { mode: smart, cron_mode: deny }\ngateway: { allow_all_users: false }\ncommand_allowlist: [rm]",
        ),
        [env]: "TELEGRAM_ALLOWED_USERS=1,2\nGATEWAY_ALLOW_ALL_USERS=false\nHERMES_YOLO_MODE=0\n",
      },
      then: {},
    },
    breaks("approvals-off", config, "approvals: { mode: off }", "approvals.mode"),
    breaks("approvals-off", config, "approvals: { mode: ' OFF' }", "approvals.mode"),
    breaks("approvals-off", config, "command_allowlist: ['*']", "command_allowlist"),
    breaks("approvals-off", env, "HERMES_YOLO_MODE=1", "HERMES_YOLO_MODE"),
    breaks("approvals-off", config, "HERMES_YOLO_MODE: true", "HERMES_YOLO_MODE"),
    breaks("approvals-off", config, "approvals: { mode: '${M}' }\nM: 'off'", "approvals.mode"),
    breaks("unattended-approve", config, "approvals: { cron_mode: 'off' }", "approvals.cron_mode"),
    breaks("open-bot", env, "GATEWAY_ALLOW_ALL_USERS=true", "GATEWAY_ALLOW_ALL_USERS"),
    breaks("open-bot", config, "telegram: { allow_from: ['*'] }", "telegram.allow_from"),
    breaks("open-api-server", env, "API_SERVER_ENABLED=true", "API_SERVER_ENABLED"),
    breaks("managed-scope-moved", env, "HERMES_MANAGED_DIR=", "HERMES_MANAGED_DIR"),
    breaks("approvals-off", "/etc/hermes/.env", "HERMES_YOLO_MODE=1", "HERMES_YOLO_MODE"),
    breaks("overridden-key", "/etc/hermes/config.yaml", "model: { default: b }", "model.default"),
    breaks("overridden-key", env, "TELEGRAM_REPLY_TO_MODE=off", "TELEGRAM_REPLY_TO_MODE", {
      ...both("config: { telegram: { reply_to_mode: all } }"),
    }),
    breaks("overridden-key", env, "TELEGRAM_REQUIRE_MENTION=no", "TELEGRAM_REQUIRE_MENTION", {
      ...both(`${pm}config: { telegram: { require_mention: true } }`),
    }),
    {
      when: "a variable agrees with the declared key, or loses to it in this release",
      ...both("config: { telegram: { allow_from: [2, 1], require_mention: true } }"),
      files: { [env]: "TELEGRAM_ALLOWED_USERS=1, 2\nTELEGRAM_REQUIRE_MENTION=no\n" },
      then: {},
    },
    { when: "the danger is declared", ...both("env: { HERMES_YOLO_MODE: '1' }"), then: {} },
    { when: "the service has it", ...both("gateway: { environment: { HERMES_YOLO_MODE: '1' } }"), then: {} },
    {
      when: "a declared key was edited, which the apply repairs",
      ...both("config: { approvals: { mode: manual } }"),
      files: { [config]: "approvals: { mode: off }\n" },
      then: {},
    },
    {
      when: "it is declared absent, and so goes with the apply",
      now: "absent: [env.HERMES_YOLO_MODE]",
      after: [keys, absent],
      files: { [env]: "HERMES_YOLO_MODE=1\n" },
      then: {},
    },
    {
      when: "policy makes one a warning, and ignores another",
      now: under({ "approvals-off": "warn", "open-bot": "ignore" }),
      files: { [env]: "HERMES_YOLO_MODE=1\nGATEWAY_ALLOW_ALL_USERS=true\n" },
      then: { notes: ["[approvals-off]"] },
    },
    {
      when: "a profile that nobody declared has one",
      scripts: listing(
        ["profile", extra],
        ["file", `${extra}/.env`, `TELEGRAM_ALLOWED_USERS=*,${token}\nBOT_TOKEN=${token}`],
      ),
      then: {
        postponed: ["remove ~/.hermes/profiles/extra/.env: TELEGRAM_ALLOWED_USERS (edited)"],
        notes: ["declare profile extra"],
      },
      also: (plan) => expect(JSON.stringify(plan)).not.toContain(token),
    },
    {
      when: "such a profile's files are a pipe and nonsense",
      scripts: listing(["profile", extra], ["unreadable", `${extra}/config.yaml`], ["file", `${extra}/.env`, "A='\n"]),
      then: {
        postponed: ["config.yaml", ".env"].map((name) => `remove ~/.hermes/profiles/extra/${name} (edited)`),
        notes: ["unreadable", "broken at line 1"],
      },
    },
  ]),

  table("absent", absent, { ...both("config: { a: 1 }\nabsent: [env.GONE, config.b.c]"), after: [keys] }, [
    { when: "the keys are absent", then: {} },
    {
      when: "one is there, in a file that changes anyway",
      files: { [config]: "a: 2\nb: { c: 1, d: 2 }\n" },
      then: {
        changes: ["remove ~/.hermes/config.yaml: b.c (edited)"],
        writes: ["~/.hermes/config.yaml, keeping a copy"],
      },
      changedPaths: ["~/.hermes/config.yaml"],
      also: ({ writes }) => expect(writes[0]!.content).toBe("a: 1\nb: { d: 2 }\n"),
    },
    {
      when: "a feature sets the same key",
      now: `absent: [config.plugins]\nplugins: { notes: { git: /notes, commit: "${"a".repeat(40)}" } }`,
      then: { refusals: ["is declared absent, but plugins.enabled[notes] is set"] },
    },
  ]),

  table(
    "exclusive",
    exclusive,
    {
      ...both("exclusive: [mcpServers, plugins, jobs, skills, profiles, channels]"),
      after: [keys, { ...policy, plan: undefined }],
    },
    [
      { when: "nothing was added", then: {} },
      {
        when: "the host has another MCP server and a bot",
        ...both(
          "exclusive: [mcpServers, channels]\nmcpServers: { ours: { command: a } }\nenv: { DISCORD_BOT_TOKEN: x }",
        ),
        files: {
          [config]: "mcp_servers:\n  ours: { command: a, timeout: 5 }\n  theirs: { command: b }\n",
          [env]: plus(`TELEGRAM_BOT_TOKEN=${token}\nOTHER=1`),
        },
        then: {
          changes: [
            "remove ~/.hermes/config.yaml: MCP server theirs (edited)",
            "remove ~/.hermes/.env: channel telegram (edited)",
          ],
          writes: ["~/.hermes/config.yaml, keeping a copy", "~/.hermes/.env, keeping a copy"],
          notes: ["keeps a copy", "keeps a copy"],
        },
        also({ writes, changes, notes }) {
          const texts = ["mcp_servers:\n  ours: { command: a, timeout: 5 }\n", "DISCORD_BOT_TOKEN=x\nOTHER=1\n"];
          expect(writes.map(({ content }) => content)).toEqual(texts);
          expect(JSON.stringify([changes, notes])).not.toContain(token);
        },
      },
      {
        when: "the kind is not listed",
        ...both("exclusive: [jobs]"),
        files: { [env]: `TELEGRAM_BOT_TOKEN=${token}\n` },
        then: {},
      },
      {
        when: "it has jobs: a declared one, a paused one, another, and two with one id",
        ...both("exclusive: [jobs]\njobs: { tidy: { schedule: every 2h, prompt: Tidy. } }"),
        scripts: listing(
          jobs({ id: idOf("tidy") }, { id: "a", enabled: false }, { id: "b", name: "chat" }, { id: "c" }, { id: "c" }),
        ),
        then: {
          changes: ["remove ~/.hermes/cron/jobs.json: job chat (edited)"],
          postponed: Array(2).fill("remove ~/.hermes/cron/jobs.json: job c (edited)"),
          notes: ["no id of its own", "no id of its own", "pauses it"],
        },
        also: ({ scripts }) =>
          expect([scripts.start[0], scripts.undoStop.length]).toEqual([expect.stringContaining('"paused"'), 1]),
      },
      {
        when: "it has bundled skills, a learnt one, and one on top of a bundled category",
        scripts: listing(
          ["file", `${home}/skills/.bundled_manifest`, "arxiv:1f\nother-name:2e\n"],
          ...["research", "research/arxiv", "ml/tool", "learnt", "learnt/inner"].map(skill),
          [
            "headers",
            `${home}/skills`,
            `==> /dev/null <==\n\n==> ${home}/skills/ml/tool/SKILL.md <==\n---\nname: other-name\n`,
          ],
        ),
        then: {
          changes: ["research/SKILL.md", "learnt"].map((name) => `remove ~/.hermes/skills/${name} (edited)`),
          moves: movesAre("research/SKILL.md", "skills/learnt"),
          notes: ["moves it", "moves it"],
        },
        changedPaths: ["~/.hermes/skills"],
      },
      {
        when: "its skills folder is a link",
        scripts: listing(["link", `${home}/skills`], skill("elsewhere")),
        then: { postponed: ["remove ~/.hermes/skills/elsewhere (edited)"], notes: ["is a link"] },
      },
      {
        when: "it has a plugin of its own, another feature's, and one that Hermes fetches",
        ...both(`${pm}exclusive: [plugins]`),
        earlier: { claims: [`${home}/plugins/preloop`] },
        files: { [config]: "plugins: { enabled: [mine, spotify] }\n" },
        scripts: listing(...["mine", "preloop", "spotify"].map((name) => ["plugin", `${home}/plugins/${name}`])),
        then: {
          changes: ["remove ~/.hermes/plugins/mine (edited)"],
          moves: movesAre("plugins/mine"),
          writes: ["~/.hermes/config.yaml, keeping a copy"],
          notes: ["moves it"],
        },
        also: ({ writes }) => expect(writes[0]!.content).not.toContain("mine"),
      },
      {
        when: "it has another profile",
        scripts: listing(["profile", extra], ["file", `${extra}/.env`, `TELEGRAM_BOT_TOKEN=${token}`]),
        then: {
          changes: ["remove ~/.hermes/profiles/extra (edited)"],
          moves: ["~/.hermes/profiles/extra to ~/.hermes/profiles/.off/extra"],
          notes: ["parks it"],
        },
      },
      {
        when: "a parked profile has that name already",
        scripts: listing(["profile", extra], ["parked", `${home}/profiles/.off/extra`]),
        then: {
          changes: ["remove ~/.hermes/profiles/extra (edited)"],
          moves: [expect.stringMatching(/\.off\/extra-\w{16}$/)],
          notes: ["parks it"],
        },
      },
      {
        when: "that profile is another scope's",
        scripts: listing(["profile", extra]),
        context: { manifests: { damaged: false, others: [{ claims: [extra], applied: {} } as never] } },
        then: {},
      },
      {
        when: "profiles are not exclusive, and such a profile has a bot",
        ...both("exclusive: [channels]"),
        scripts: listing(["profile", extra], ["file", `${extra}/.env`, `TELEGRAM_BOT_TOKEN=${token}`]),
        then: {
          postponed: ["remove ~/.hermes/profiles/extra/.env: channel telegram (edited)"],
          notes: ["declare profile extra"],
        },
      },
      {
        when: "a profile returns from being parked with a skill and a server of its own",
        was: undefined,
        now: "exclusive: [skills, mcpServers]\nprofiles: { coder: {} }",
        after: [keys, folders, { ...policy, plan: undefined }],
        files: { [`${home}/profiles/.off/coder/config.yaml`]: "mcp_servers: { own: { command: a } }\n" },
        scripts: { ...listing(["skill", `${home}/profiles/.off/coder/skills/own`]), ...profileFolders(".off/coder") },
        then: {
          changes: ["config.yaml: MCP server own", "skills/own"].map(
            (one) => `remove ~/.hermes/profiles/.off/coder/${one} (edited)`,
          ),
          moves: movesAre("profiles/coder/skills/own"),
          writes: ["~/.hermes/profiles/coder/config.yaml, keeping a copy"],
          notes: ["keeps a copy", "moves it"],
        },
      },
    ],
  ),
];
