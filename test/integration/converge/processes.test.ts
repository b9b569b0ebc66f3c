// Only the decisions. Ending processes is tested on lab hosts, which can see no others.
import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { agentsLeaving } from "../../../src/converge/gateway/processes.js";
import { templateSource } from "../../../src/templates.js";

const home = "/home/a da/.hermes";
const coder = `${home}/profiles/coder`;
const [host, shared, standalone] = [{ home }, { home, profiles: ["coder"] }, { home: coder }];
const parking = [{ from: coder, to: `${home}/profiles/.off/coder` }];

test.each([
  { when: "a gateway restarts", before: [shared], after: [shared], ends: [] },
  { when: "a profile changes its layout", before: [host, standalone], after: [shared], ends: [] },
  { when: "the host is parked", before: [host, standalone], after: [], ends: ["default", "coder", "*"] },
  { when: "a shared profile is parked", before: [shared], after: [host], moves: parking, ends: ["coder"] },
  { when: "an add-on's profile is parked", before: [], after: [], moves: parking, ends: ["coder"] },
  { when: "a scope with one profile's gateway goes", before: [standalone], after: [], ends: ["coder"] },
  { when: "the home changes", before: [host], after: [{ home: "/new" }], ends: ["default", "*"] },
  { when: "a parked host is removed", before: [], after: [], leftHome: home, ends: ["default", "*"] },
])("ends $ends when $when", ({ before, after, moves, leftHome, ends }) => {
  const agents = ends.length > 0 ? [{ hermesHome: home, profiles: ends }] : [];
  expect(agentsLeaving(before, after, moves, leftHome)).toEqual(agents);
});

interface Process {
  command?: string;
  name?: string;
  env?: Record<string, string>;
  parent?: number;
  group?: number;
  scope?: string;
  start?: number;
}

function linesOf(pid: number, { command = "sleep 9", name = "sleep", env = {}, ...more }: Process): string[] {
  return [
    `process ${pid} ${more.parent ?? 1} ${more.group ?? pid} ${more.start ?? 5}`,
    `name ${pid} ${name}`,
    `command ${pid} ${command}`,
    ...Object.entries({ HOME: "/home/a da", ...env }).map(([key, value]) => `variable ${pid} ${key}=${value}`),
    ...(more.scope ? [`scope ${pid} ${more.scope}`] : []),
  ];
}

function classify(processes: Record<number, Process>, more: string[] = []): string[] {
  const input = [
    ...["self 2", `root ${home}`, "root /disk/hermes", "profile coder", "link coder /disk/coder", ...more],
    ...Object.entries({ 1: { parent: 0 }, 2: {}, ...processes }).flatMap(([pid, one]) => linesOf(Number(pid), one)),
  ];
  return execFileSync("awk", [templateSource("host/processes.awk")], {
    input: input.join("\n"),
    encoding: "utf8",
  }).split("\n");
}

const childIn = (folder: string) => ({ env: { HERMES_HOME: folder, HERMES_SUPERVISED_CHILD: "1" } });
const hermes = (words: string, env = {}) => ({ name: "hermes", command: `/v/bin/python /v/bin/hermes ${words}`, env });
const scope = "hermes-worker-cron-1.scope";

test.each<{ what: string; process: Process; others?: Record<number, Process>; more?: string[]; owner?: string }>([
  { what: "a gateway's child", process: childIn(home), owner: "default" },
  { what: "a profile's job", process: childIn(coder), owner: "coder" },
  { what: "a job under the home's real path", process: childIn("/disk/hermes/profiles/coder/"), owner: "coder" },
  { what: "a job of a profile that is a link", process: childIn("/disk/coder"), owner: "coder" },
  { what: "a kanban worker", process: { env: { HERMES_HOME: coder, HERMES_KANBAN_TASK: "t" } }, owner: "coder" },
  {
    what: "a child whose own -p means something else",
    process: { ...childIn(home), command: "mkdir -p coder" },
    owner: "default",
  },
  { what: "a standalone gateway", process: hermes("-p coder gateway run", childIn(home).env), owner: "coder" },
  { what: "a chat", process: hermes("chat -q mkdir -p x"), owner: "default" },
  { what: "a chat in the chosen profile", process: hermes("chat"), more: ["active coder"], owner: "coder" },
  {
    what: "a chat behind PM's launcher",
    process: { name: "python3", command: "/t/python3 -I -c import hermes_bootstrap --profile=coder" },
    owner: "coder",
  },
  { what: "a child with no environment", process: { parent: 8 }, others: { 8: childIn(coder) }, owner: "coder" },
  { what: "an orphan in a job's group", process: { group: 8 }, others: { 8: childIn(coder) }, owner: "coder" },
  {
    what: "an orphan in a job's scope",
    process: { scope },
    others: { 8: { ...childIn(coder), scope } },
    owner: "coder",
  },
  {
    what: "an orphan in a scope noted earlier",
    process: { scope },
    more: [`known-scope ${scope} coder`],
    owner: "coder",
  },
  { what: "an orphan noted earlier", process: {}, more: ["known 9 5 coder"], owner: "coder" },
  {
    what: "another profile's worker",
    process: { ...childIn(coder), parent: 8 },
    others: { 8: childIn(home) },
    owner: "coder",
  },
  { what: "a new process with a noted pid", process: { start: 6 }, more: ["known 9 5 coder"] },
  { what: "a shell that exports HERMES_HOME", process: { name: "bash", env: { HERMES_HOME: home } } },
  { what: "the shell that started a chat", process: {}, others: { 8: { ...hermes("chat"), parent: 9, group: 9 } } },
  { what: "a tmux that was given a command", process: { name: "tmux: server", command: "tmux new /v/bin/hermes" } },
  { what: "another home's gateway", process: hermes("gateway run", childIn(`${home}-work`).env) },
  { what: "another home's job", process: { ...childIn(`${home}/nested`), scope } },
  { what: "another account's chat", process: hermes("chat", { HOME: "/home/bob" }) },
  { what: "a container's Hermes at the same path", process: childIn(home), more: ["contained 9"] },
  { what: "the script's own parent", process: childIn(home), others: { 2: { parent: 9 } } },
])("$what belongs to $owner", ({ process, others, more, owner }) => {
  const known = classify({ ...others, 9: process }, more).find((line) => line.startsWith("known 9 "));
  expect(known?.split(" ")[3]).toBe(owner);
});

test.each([
  { choice: ["end coder"], pids: ["9"] },
  { choice: ["end default"], pids: ["8"] },
  { choice: ["end *"], pids: ["8", "9"] },
  { choice: ["end *", "spare coder"], pids: ["8"] },
  { choice: ["end *", "end coder", "spare coder"], pids: ["8", "9"] },
])("$choice ends $pids", ({ choice, pids }) => {
  const ending = classify({ 8: childIn(home), 9: childIn(coder) }, choice).filter((line) => line.startsWith("ending"));
  expect(ending.map((line) => line.split(" ")[1]).sort()).toEqual(pids);
});
