import { expect, test } from "vitest";
import { parse } from "yaml";
import { declare } from "../../../components/declare.js";
import { hostSchema } from "../../../components/host-spec.js";
import { warningsFor } from "../../../src/inventory/policy-rules.js";
import { compareAudits, type HostAudit } from "../../../src/operations/audit/audit.js";
import { judgeAccount } from "../../../src/operations/audit/reach.js";
import { botsOf } from "../../../src/operations/audit/shared-tokens.js";

const agent = (level, state) => [{ profile: "default", level, state, caveats: [] }];
const [guarded, off, strict] = [agent("guarded", "confined"), agent("off", "unconfined"), agent("strict", "confined")];
const ownKey = "authorized AAAA1\nkey AAAA1 /home/agent/.ssh/own key";

test.each([
  ["nothing", "uid 1000\ngroups agent sudoku", guarded, []],
  ["sudo and no sandbox", "groups agent sudo", off, ["finding privileged-account"]],
  ["sudo behind a sandbox", "sudoers /etc/sudoers.d/agent", guarded, ["notice privileged-account"]],
  [
    "Docker, and a sandbox that is not in force",
    "groups docker",
    agent("guarded", "unconfined"),
    ["finding privileged-account"],
  ],
  ["uid 0", "uid 0", guarded, ["finding privileged-account"]],
  ["a key that logs in here", ownKey, guarded, ["finding sandbox-bypass"]],
  ["such a key, hidden by a strict sandbox", ownKey, strict, []],
  ["a key for elsewhere", "authorized AAAA1\nkey AAAA2 /home/agent/.ssh/git", guarded, []],
  ["cron entries", "cron home\ncron other", guarded, ["finding sandbox-bypass", "notice sandbox-bypass"]],
  ["a folder of programs", "programs /home/agent/bin", guarded, ["notice sandbox-bypass"]],
])("an account with %s", (_, said, agents, expected) => {
  const facts = judgeAccount(said, agents).filter(({ rule }) => rule);
  expect(facts.map(({ level, rule }) => `${level} ${rule}`)).toEqual(expected);
});

test("the fleet's repository on the host itself is a way round the sandbox", () => {
  expect(judgeAccount("", guarded, "/home/agent/fleet").at(-1)).toMatchObject({
    level: "finding",
    rule: "sandbox-bypass",
  });
});

test("one token on two hosts is a finding on both, unless policy relaxes it, and its hash is not shown", () => {
  const host = (name: string, token: string, policy = {}): HostAudit => ({
    ...{ host: name, status: "clean", agents: [{ profile: "default", facts: [] }], account: [], policy },
    bots: botsOf(name, "default", [{ name: "telegram", identity: [token] }]),
  });
  const hosts = [host("a", "one"), host("b", "one "), host("c", "two"), host("d", "one", { "shared-token": "warn" })];
  const audits = compareAudits(hosts);
  expect(audits.map(({ status }) => status)).toEqual(["findings", "findings", "clean", "clean"]);
  expect(JSON.stringify(audits)).not.toContain(hosts[0]!.bots[0]!.hash);
});

const base = { ssh: "agent@box", platform: "linux-x64", hermes: { version: "0.19.0", method: "pypi" } };
const parsed = (yaml: string) => hostSchema.safeParse({ ...base, ...parse(yaml) });

test.each([
  ["absent: [HERMES_YOLO_MODE]", "such as env.HERMES_YOLO_MODE"],
  ["absent: [env.A]\nenv: { A: b }", "env.A is declared"],
  ["config: { a: { b: 1 } }\nprofiles: { p: { absent: [config.a] } }", "set it to null if it is inherited"],
  ["absent: [config._config_version]", "belongs to Hermes"],
  ["exclusive: [memories]", "mcpServers"],
])("refuses %s", (yaml, message) => {
  expect(parsed(yaml).error?.message).toContain(message);
});

test("a declared variable that wins over a declared key is a warning", () => {
  const { data } = parsed("config: { telegram: { reply_to_mode: all } }\nenv: { TELEGRAM_REPLY_TO_MODE: 'off' }");
  expect(warningsFor(data!, ["overridden-key"])).toMatchObject([{ path: ["config", "telegram", "reply_to_mode"] }]);
});

test.each(["linux-x64", "darwin-arm64"])("on %s, each gateway is given its own managed scope", (platform) => {
  const yaml = `platform: ${platform}\nconfig: { toolsets: [web] }\nprofiles: { solo: { standalone: true }, bare: { standalone: true, config: { toolsets: null } } }`;
  const { services } = declare(parsed(yaml).data!);
  const folders = Object.values(services!)
    .filter(({ gateway }) => gateway)
    .map(({ definition }) => /managed\/([\w.]+)/.exec(definition)?.[1]);
  expect(folders).toEqual([".shared", undefined, "solo"]);
});
