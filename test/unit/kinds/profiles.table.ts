import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect } from "vitest";
import { content } from "../../../components/profiles/host/content.js";
import { folders, jobRunner } from "../../../components/profiles/host/folders.js";
import { idOf } from "../../../components/profiles/host/job-store.js";
import { jobs } from "../../../components/profiles/host/jobs.js";
import { plugins } from "../../../components/profiles/host/plugins.js";
import { schedulers } from "../../../components/profiles/host/schedulers.js";
import type { ProfileState } from "../../../components/profiles/host/states.js";
import { keys } from "../../../components/settings/host/keys.js";
import { sha256 } from "../../../src/hash.js";
import { fleet, home, table } from "../../support/planning.js";
import { profileFolders } from "./hosts.js";

const root = mkdtempSync(join(tmpdir(), "fleet-personas-"));
afterAll(() => rmSync(root, { recursive: true }));
function persona(source: string, text: string) {
  writeFileSync(join(root, source), text);
  return { content: { [home]: { persona: { source, sha256: sha256(text) } } } };
}
const [brief, kind] = [persona("brief.md", "Be brief.\n"), persona("kind.md", "Be kind.\n")];
const seed = (source: typeof brief) => ({
  content: { [home]: { persona: { ...source.content[home].persona, isSeed: true as const } } },
});
const soul = `${home}/SOUL.md`;

const [first, second] = ["a".repeat(40), "b".repeat(40)];
const pluginAt = (commit: string) => ({ plugins: { [home]: { notes: { git: "https://example.net/notes", commit } } } });
const installed = (state: string) => ({ [`exists ${home}/plugins/notes`]: `${state}\n` });
const setAside = expect.stringMatching(/^~\/.hermes\/plugins\/notes to ~\/.hermes-fleet\/saved\//);
const putInPlace = expect.stringMatching(/^~\/.hermes-fleet\/plugins\/notes\.\w+ to ~\/.hermes\/plugins\/notes$/);

const store = `${home}/cron/jobs.json`;
const digest = (prompt: string) => ({ jobs: { [home]: { digest: { schedule: "0 9 * * *", prompt } } } });
const job = { id: idOf("digest"), name: "digest", prompt: "Sum up.", schedule: { kind: "cron", expr: "0 9 * * *" } };
const stored = (...all: object[]) => ({ [store]: JSON.stringify({ jobs: all }) });

const setting = (key: string, value: string) => ({
  keys: { [`${home}/config.yaml`]: { [key]: value } },
  schedulers: { [home]: {} },
});

const coder = (state?: ProfileState, more = {}) => ({
  profiles: { hermesHome: home, states: state ? { coder: state } : {}, ...more },
});
const [served, parked] = ["~/.hermes/profiles/coder", "~/.hermes/profiles/.off/coder"];
const withRunner = (jobsDrainSeconds: number) => coder("multiplexed", { jobsDrainSeconds });
const runner = (action: "start" | "restart" | "stop") => ({
  transitions: [{ name: "hermes-fleet-jobs.service", action }],
});
const waitsForJobs = { drain: ["waiting for scheduled jobs in flight"] };

export default [
  table("content", content, { was: brief, now: brief, context: { root } }, [
    {
      when: "the persona is new",
      was: undefined,
      then: { changes: ["add ~/.hermes/SOUL.md (pending)"], writes: ["~/.hermes/SOUL.md"] },
    },
    { when: "nothing changed", then: {} },
    {
      when: "the persona changed in the project",
      now: kind,
      then: { changes: ["change ~/.hermes/SOUL.md (pending)"], writes: ["~/.hermes/SOUL.md"] },
      changedPaths: [],
    },
    {
      when: "the agent rewrote it",
      files: { [soul]: "Be bold.\n" },
      then: {
        changes: ["change ~/.hermes/SOUL.md (edited)"],
        writes: ["~/.hermes/SOUL.md, keeping a copy"],
        notes: ["holds text that we did not write"],
      },
    },
    {
      when: "it left the inventory",
      now: {},
      then: { changes: ["remove ~/.hermes/SOUL.md (pending)"], writes: ["delete ~/.hermes/SOUL.md"] },
    },
    {
      when: "it left the inventory after the agent rewrote it",
      now: {},
      files: { [soul]: "Be bold.\n" },
      then: { notes: ["was changed on the host, so it stays"] },
    },
    { when: "the host leaves the fleet", context: { root, leaving: true }, then: {} },
    {
      when: "a seed is new",
      was: undefined,
      now: seed(brief),
      then: { changes: ["add ~/.hermes/SOUL.md (pending)"], writes: ["~/.hermes/SOUL.md"] },
    },
    {
      when: "a seed is new where the agent has a persona",
      was: undefined,
      now: seed(brief),
      files: { [soul]: "Be bold.\n" },
      then: { notes: ["so its seed is not written"] },
    },
    { when: "the agent rewrote a seed", was: seed(brief), now: seed(brief), files: { [soul]: "Be bold.\n" }, then: {} },
    { when: "a seed changed in the project", was: seed(brief), now: seed(kind), then: {} },
    { when: "a seed left the inventory", was: seed(brief), now: {}, then: {} },
    { when: "a persona that we wrote becomes a seed", now: seed(kind), then: {} },
    {
      when: "its source was edited during the run",
      now: { content: { [home]: { persona: { source: "kind.md", sha256: sha256("Be calm.\n") } } } },
      then: { prepare: ["reading a persona, skill or script"] },
    },
  ]),

  table(
    "plugins",
    plugins,
    { applied: { plugins: { [home]: { notes: first } } }, now: pluginAt(first), scripts: installed(first) },
    [
      {
        when: "the plugin is new",
        applied: undefined,
        scripts: {},
        then: {
          changes: ["add ~/.hermes/plugins/notes (pending)"],
          stage: ["fetching plugin notes"],
          moves: [putInPlace],
        },
        changedPaths: ["~/.hermes/plugins"],
      },
      { when: "nothing changed", then: {} },
      {
        when: "the commit changed",
        now: pluginAt(second),
        then: {
          changes: ["change ~/.hermes/plugins/notes (pending)"],
          stage: ["fetching plugin notes"],
          moves: [setAside, putInPlace],
        },
      },
      {
        when: "the new commit has been fetched",
        now: pluginAt(second),
        scripts: { ...installed(first), [`exists ${fleet}/plugins/`]: second },
        then: { changes: ["change ~/.hermes/plugins/notes (pending)"], moves: [setAside, putInPlace] },
      },
      {
        when: "someone edited its code",
        scripts: installed(`${first}, edited`),
        then: {
          changes: ["change ~/.hermes/plugins/notes (edited)"],
          stage: ["fetching plugin notes"],
          moves: [setAside, putInPlace],
        },
      },
      {
        when: "it left the inventory",
        now: {},
        then: { changes: ["remove ~/.hermes/plugins/notes (pending)"], moves: [setAside] },
      },
      { when: "the host leaves the fleet", context: { leaving: true }, then: {} },
    ],
  ),

  table("jobs", jobs, { was: digest("Sum up."), now: digest("Sum up."), files: stored(job) }, [
    {
      when: "the job is new",
      was: undefined,
      files: {},
      then: { changes: ["add ~/.hermes/cron/jobs.json: digest (pending)"] },
      changedPaths: [],
      also: ({ scripts }) => expect(scripts.start.join()).toContain("Sum up."),
    },
    { when: "it has only run since", files: stored({ ...job, last_run_at: "2026-03-01T09:00:00Z" }), then: {} },
    { when: "the agent made a job of its own", files: stored(job, { ...job, id: "own", name: "own" }), then: {} },
    {
      when: "the agent made a job of the same name",
      files: stored(job, { ...job, id: "own" }),
      then: { notes: ["another job called digest"] },
    },
    {
      when: "someone paused it",
      files: stored({ ...job, enabled: false }),
      then: { changes: ["change ~/.hermes/cron/jobs.json: digest.enabled (edited)"] },
    },
    {
      when: "its prompt changed",
      now: digest("Be short."),
      then: { changes: ["change ~/.hermes/cron/jobs.json: digest.prompt (pending)"] },
    },
    {
      when: "it left the inventory",
      now: {},
      then: { changes: ["remove ~/.hermes/cron/jobs.json: digest (pending)"] },
    },
    {
      when: "the list of jobs is broken",
      files: { [store]: "{" },
      then: {
        changes: ["change ~/.hermes/cron/jobs.json (edited)"],
        refusals: ["cannot be read as Hermes's list of jobs"],
      },
    },
  ]),

  table(
    "schedulers",
    schedulers,
    { after: [keys], was: setting("timezone", "UTC"), now: setting("timezone", "Asia/Tokyo"), files: stored(job) },
    [
      { when: "nothing changed", now: setting("timezone", "UTC"), then: {} },
      {
        when: "the time zone changed",
        then: { changes: ["change ~/.hermes/cron/jobs.json: digest.next_run_at (pending)"] },
      },
      {
        when: "the time zone changed, and the job runs at an interval",
        files: stored({ ...job, schedule: { kind: "interval", minutes: 5 } }),
        then: {},
      },
      { when: "the time zone changed, and the job is paused", files: stored({ ...job, enabled: false }), then: {} },
      {
        when: "the model changed under a job that remembers the old one",
        was: setting("model.default", "a"),
        now: setting("model.default", "b"),
        files: stored({ ...job, model_snapshot: "a" }),
        then: { notes: ['these jobs in ~/.hermes follow the change of model: "digest"'] },
      },
    ],
  ),

  table(
    "folders",
    folders,
    { applied: coder("multiplexed"), now: coder("multiplexed"), scripts: profileFolders("coder") },
    [
      {
        when: "the profile is new",
        applied: undefined,
        scripts: {},
        then: { changes: ["add profile coder (pending)"], stage: ["creating profile coder"] },
      },
      { when: "nothing changed", then: {} },
      { when: "someone made a profile on the host", scripts: profileFolders("coder", "own"), then: {} },
      {
        when: "it is parked",
        now: coder("parked"),
        then: { changes: ["change profile coder (pending)"], moves: [`${served} to ${parked}`] },
        changedPaths: [`${served}/config.yaml`],
      },
      {
        when: "it is no longer parked",
        applied: coder("parked"),
        scripts: profileFolders(".off/coder"),
        then: { changes: ["change profile coder (pending)"], moves: [`${parked} to ${served}`] },
      },
      {
        when: "it left the inventory",
        now: coder(),
        then: {
          changes: ["remove profile coder (pending)"],
          moves: [`${served} to ${parked}`],
          notes: ["keeps its data"],
        },
      },
      {
        when: "someone deleted its folder",
        scripts: {},
        then: { changes: ["add profile coder (edited)"], stage: ["creating profile coder"] },
      },
      {
        when: "someone stopped it with Hermes's command",
        now: coder("multiplexed", { readsMarkers: true }),
        files: { [`${home}/profiles/coder/gateway.parked`]: "" },
        then: { changes: [`remove ${served}/gateway.parked (edited)`], writes: [`delete ${served}/gateway.parked`] },
      },
      {
        when: "it has data in both places",
        scripts: profileFolders("coder", ".off/coder"),
        then: { changes: ["change profile coder (edited)"], refusals: ["has data in both"] },
      },
      {
        when: "it is parked by an update that migrates its config",
        now: coder("parked"),
        earlier: { migratedFiles: [`${home}/profiles/coder/config.yaml`] },
        then: {
          changes: ["change profile coder (pending)"],
          moves: [`${served} to ${parked}`],
          refusals: ["park it first"],
        },
      },
    ],
  ),

  table("jobRunner", jobRunner, { applied: withRunner(60), now: withRunner(60) }, [
    { when: "nothing changed", then: {} },
    { when: "the runner starts", earlier: runner("start"), then: {} },
    { when: "the runner restarts", earlier: runner("restart"), then: waitsForJobs },
    { when: "the last profile goes, and the runner with it", now: {}, earlier: runner("stop"), then: waitsForJobs },
    { when: "the operator waits for nothing", now: withRunner(0), earlier: runner("restart"), then: {} },
  ]),
];
