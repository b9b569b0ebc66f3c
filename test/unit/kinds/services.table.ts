import { expect } from "vitest";
import { services } from "../../../components/service/host/services.js";
import { keys } from "../../../components/settings/host/keys.js";
import { files } from "../../../components/spec/host/files.js";
import { changeLines } from "../../../src/report/changes.js";
import { fleet, home, mac, table } from "../../support/planning.js";
import { gateway, report, reporter, units } from "./hosts.js";

const folder = "/home/agent/.config/systemd/user";
const unit = (name: string) => `~/.config/systemd/user/${name}`;
const link = (name: string) => unit(`default.target.wants/${name}`);
const enable = (name: string) => `link ${link(name)} to ${unit(name)}`;

const plain = "config: { model: { default: a } }";
const otherModel = "config: { model: { default: b } }";
const showing = (progress: string, model = "a") =>
  `config: { model: { default: ${model} }, display: { tool_progress: ${progress} } }`;
const serving = {
  files: { [`${home}/gateway_state.json`]: report },
  scripts: { ...units({ [gateway]: "active" }), ...reporter },
};
const drained = { drain: ["draining the gateway"], afterUndo: ["waiting for the gateway to serve"] };
const proved = { health: ["waiting for the gateway to serve"] };
const restarted = { transitions: [`restart ${gateway}`], ...drained, ...proved };

const timer = "hermes-fleet-backup.timer";
const backupsAt = (time: string) => `backups: { schedule: "${time}" }`;
const withTimer = {
  ...units({ [gateway]: "active", [timer]: "active", "hermes-fleet-backup.service": "inactive" }),
  ...reporter,
};
const timerRestarts = { transitions: [`restart ${timer}`], health: [`checking that ${timer} runs`] };

const label = "ai.hermes.fleet.gateway";
const onMac = (more: string) => `keepAwake: "off"\n${more}`;
const job = (gui: string) => ({ "launchctl print-disabled": `${gui}\nuser 113\nsystem 113\n` });
const runningJob = "gui 0\ngui\tstate = running\ngui\tpid = 42\ngui plist";
const plist = `~/Library/LaunchAgents/${label}.plist`;

export default [
  table("services under systemd", services, { after: [keys], was: plain, now: plain, ...serving }, [
    {
      when: "the host is new",
      was: undefined,
      files: {},
      scripts: {},
      then: {
        changes: ["change linger (pending)", `add ${gateway} (pending)`],
        prepare: ["enabling linger"],
        writes: [unit(gateway), enable(gateway)],
        transitions: [`start ${gateway}`],
        ...proved,
      },
    },
    { when: "nothing changed", then: {} },
    { when: "a setting changed", now: otherModel, then: restarted },
    { when: "a key is set that Hermes reads afresh", now: showing("all"), then: {} },
    { when: "such a key changed", was: showing("all"), now: showing("new"), then: {} },
    { when: "such a key is removed", was: showing("all"), then: {} },
    { when: "such a key changed along with the model", now: showing("all", "b"), then: restarted },
    { when: "such a key changed along with a variable", now: `${showing("all")}\nenv: { A: b }`, then: restarted },
    {
      when: "such a key changed, and its file did for another reason too",
      now: showing("all"),
      earlier: { changedPaths: [`${home}/config.yaml`] },
      then: restarted,
    },
    { when: "the release changed", earlier: { changedPaths: [`${fleet}/current`] }, then: restarted },
    { when: "a file changed that it does not read", earlier: { changedPaths: ["/home/agent/notes"] }, then: {} },
    {
      when: "its environment changed",
      now: `${plain}\ngateway: { environment: { A: b } }`,
      then: { changes: [`change ${gateway} (pending)`], writes: [unit(gateway), enable(gateway)], ...restarted },
    },
    {
      when: "someone edited the unit",
      files: { ...serving.files, [`${folder}/${gateway}`]: (text) => `${text}Nice=5\n` },
      then: {
        changes: [`change ${gateway} (edited)`],
        writes: [`${unit(gateway)}, keeping a copy`, enable(gateway)],
        ...restarted,
      },
    },
    {
      when: "someone stopped it",
      scripts: units({ [gateway]: "inactive" }),
      then: { changes: [`change ${gateway}: state (edited)`], transitions: [`start ${gateway}`], ...proved },
    },
    {
      when: "someone disabled it",
      scripts: { ...serving.scripts, ".d/*.conf": "" },
      then: { changes: [`change ${gateway}: at boot (edited)`], writes: [enable(gateway)] },
    },
    {
      when: "the host is parked",
      now: `${plain}\nparked: true`,
      then: {
        changes: [`remove ${gateway} (pending)`],
        writes: [`delete ${unit(gateway)}`, `delete ${link(gateway)}`],
        transitions: [`stop ${gateway}`],
        ...drained,
      },
    },
    {
      when: "the host leaves the fleet",
      context: { leaving: true },
      then: {
        changes: [`remove ${gateway} (pending)`],
        writes: [`delete ${unit(gateway)}`, `delete ${link(gateway)}`],
        transitions: [`stop ${gateway}`],
        ...drained,
      },
    },
    {
      when: "the host is parked while its gateway is down",
      now: `${plain}\nparked: true`,
      scripts: units({ [gateway]: "failed" }),
      then: {
        changes: [`remove ${gateway} (pending)`],
        writes: [`delete ${unit(gateway)}`, `delete ${link(gateway)}`],
      },
    },
    {
      when: "backups.schedule changed",
      was: backupsAt("03:00"),
      now: backupsAt("04:00"),
      scripts: withTimer,
      then: { changes: [`change ${timer} (pending)`], writes: [unit(timer), enable(timer)], ...timerRestarts },
      also: ({ changes }) => expect(changeLines(changes[0]!)[0]).toBe(`~ ${timer}  (from backups.schedule)`),
    },
    {
      when: "someone edited the backup timer",
      was: backupsAt("03:00"),
      now: backupsAt("03:00"),
      scripts: withTimer,
      files: { ...serving.files, [`${folder}/${timer}`]: (text) => text.replace("03:00", "05:00") },
      then: {
        changes: [`change ${timer} (edited)`],
        writes: [`${unit(timer)}, keeping a copy`, enable(timer)],
        ...timerRestarts,
      },
      also({ changes }) {
        expect(changes[0]!.setting).toBe("backups.schedule");
        expect(changeLines(changes[0]!)[0]).toBe(`~ ${timer}  (from backups.schedule)  (changed on the host)`);
      },
    },
  ]),

  table(
    "services under launchd",
    services,
    {
      machine: mac,
      after: [keys, files],
      was: onMac(plain),
      now: onMac(plain),
      files: { "/Users/agent/.hermes/gateway_state.json": report },
      scripts: { ...job(runningJob), ...reporter },
    },
    [
      {
        when: "the Mac is new",
        was: undefined,
        files: {},
        scripts: job("gui 113"),
        then: { changes: [`add ${label} (pending)`], writes: [plist], transitions: [`start ${label}`], ...proved },
      },
      { when: "nothing changed", then: {} },
      {
        when: "a setting changed",
        now: onMac(otherModel),
        then: { transitions: [`restart ${label}`], ...drained, ...proved },
      },
      {
        when: "someone unloaded the job",
        scripts: job("gui 113\ngui plist"),
        then: { changes: [`change ${label}: state (edited)`], transitions: [`start ${label}`], ...proved },
      },
      {
        when: "the Mac is parked",
        now: onMac(`${plain}\nparked: true`),
        then: {
          changes: [`remove ${label} (pending)`],
          transitions: [`stop ${label}`],
          ...drained,
          tidy: [`clearing up after ${label}`],
        },
      },
      {
        when: "nobody is logged in at the desktop",
        was: undefined,
        files: {},
        scripts: job("gui 125"),
        then: {
          changes: [`add ${label} (pending)`],
          writes: [plist],
          transitions: [`start ${label}`],
          ...proved,
          refusals: ["agent is not logged in at the desktop"],
        },
      },
    ],
  ),
];
