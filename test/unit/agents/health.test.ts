import { expect, test } from "vitest";
import { judgeChannels } from "../../../components/agents/host/channel-health.js";
import { judgeJobs } from "../../../components/agents/host/job-health.js";
import { ofModel } from "../../../components/agents/host/past-changes.js";
import { hasModel, settingsOf, settingsProbes } from "../../../components/agents/host/settings.js";
import { idOf } from "../../../components/profiles/host/job-store.js";
import { MockObserved } from "../../support/planning.js";

const now = Date.parse("2026-12-31T12:00:00Z") / 1000;
const [morning, tomorrow] = ["2026-12-31T15:20:12.933459+05:30", "2027-01-01T09:00:00+05:30"];
const ran = {
  id: idOf("digest"),
  name: "digest",
  prompt: "my diary",
  next_run_at: tomorrow,
  last_run_at: morning,
  last_status: "ok",
};
const failed = (last_error: string) => ({ last_status: "error", last_error });
const rejected = failed("RuntimeError: HTTP 401: Incorrect API key provided");
const crashed = failed("Script exited with code 2\nstdout:\nmy diary, HTTP 500");
const overdue = { next_run_at: morning };
const script = { item: "/h/scripts/hermes-fleet/digest/run.py" };

function judge(stored, declared, { change, scheduler }: { change?: object; scheduler?: object } = {}) {
  const at = "2026-12-31T11:00:00Z";
  const runs = () => (change ? [{ outcome: "confirmed", at, endedAt: at, changes: [change] }] : []);
  return judgeJobs(stored, declared, {
    folder: "/h",
    now,
    runs,
    ofItsModel: ofModel("/h", []),
    scheduler: { activeSince: 0, ...scheduler },
  });
}

test.each([
  { when: "it ran well", then: ["ok"] },
  { when: "it has never run", job: { last_status: null, next_run_at: null }, then: ["never-run"] },
  {
    when: "it got a 401",
    job: rejected,
    then: ["failed", "failing"],
    says: "failed 2 h ago: its provider rejected its key (HTTP 401)",
  },
  { when: "its script failed", job: crashed, then: ["failed", "failing"], says: "Script exited with code 2" },
  { when: "its error is what the model said", job: failed("RuntimeError: my diary"), then: ["failed", "failing"] },
  {
    when: "its result was not delivered",
    job: { last_delivery_error: "no chat" },
    then: ["failed", "failing"],
    says: "delivered",
  },
  {
    when: "a restart cut it short",
    job: failed("Gateway shutdown (final) killed the job's tool subprocess"),
    then: ["failed", "warning"],
  },
  {
    when: "its prompt was corrected since",
    job: rejected,
    change: { item: "/h/cron/jobs.json", key: "digest.prompt" },
    then: ["unknown", "unknown"],
  },
  {
    when: "another job was",
    job: rejected,
    change: { item: "/h/cron/jobs.json", key: "other.prompt" },
    then: ["failed", "failing"],
  },
  {
    when: "the key was",
    job: rejected,
    change: { item: "/h/config.yaml", key: "model.api_key" },
    then: ["unknown", "unknown"],
  },
  { when: "its script was", job: crashed, change: script, then: ["unknown", "unknown"] },
  { when: "its script was, but the key is to blame", job: rejected, change: script, then: ["failed", "failing"] },
  {
    when: "it was paused on the host",
    job: { ...rejected, ...overdue, paused_at: morning },
    then: ["paused", "warning"],
  },
  { when: "the inventory pauses it", job: { ...rejected, enabled: false }, enabled: false, then: ["paused"] },
  { when: "it is overdue", job: overdue, then: ["late", "failing"], says: "was due 2 h ago" },
  { when: "it came due two minutes ago", job: { next_run_at: "2026-12-31T11:58:00Z" }, then: ["ok"] },
  { when: "the Mac has just woken", job: overdue, scheduler: { activeSince: now - 20 }, then: ["ok"] },
  {
    when: "Linux has slept for longer",
    job: overdue,
    scheduler: { sleptSeconds: 30_000 },
    then: ["unknown", "unknown"],
  },
  { when: "the runner is busy with another", job: overdue, scheduler: { isBusy: true }, then: ["late", "warning"] },
  { when: "the runner is down", scheduler: { isDown: true }, then: ["late", "failing"] },
  { when: "an apply has yet to add it", job: { id: "other" }, then: ["unknown", "warning"] },
])("a declared job when $when", ({ job, enabled = true, then, says = "", ...more }) => {
  const [jobs, concerns] = judge([{ ...ran, ...job }], { digest: enabled }, more);
  const { state, error = "" } = jobs.find(({ declared }) => declared);
  expect([state, ...concerns.map(({ level }) => level)]).toEqual(then);
  expect(error).toContain(says);
  expect(JSON.stringify([jobs, concerns])).not.toContain("diary");
});

test("a job that was made in chat fails nothing, and is not named after its prompt", () => {
  const job = { ...ran, ...rejected, id: "0123456789ab", name: "my dia" };
  expect(judge([job], {})).toMatchObject([[{ name: job.id, declared: false, state: "failed" }], []]);
});

test.each([
  {
    when: "each has an entry",
    entries: { telegram: "connected", "coder:telegram": "fatal" },
    then: ["connected", "fatal failing"],
  },
  { when: "they share one", entries: { telegram: "connected" }, then: ["unknown unknown", "unknown unknown"] },
  {
    when: "they share one that is down",
    entries: { telegram: "retrying" },
    then: ["unknown unknown", "unknown unknown"],
  },
  { when: "only the second has a bot", entries: { telegram: "retrying" }, first: [], then: ["", "retrying failing"] },
])("two profiles' bots when $when", ({ entries, first = ["telegram"], then }) => {
  const platforms = Object.fromEntries(
    Object.entries(entries).map(([name, state]) => [name, { state, updated_at: morning }]),
  );
  const sharers = [
    { profile: "default", channels: first },
    { profile: "coder", channels: ["telegram"] },
  ];
  const found = sharers.map(({ profile }) => {
    const [channels, concerns] = judgeChannels(profile, {
      expected: Object.keys(entries),
      sharers,
      report: { platforms },
      status: {},
    });
    return [...channels.map(({ state }) => state), ...concerns.map(({ level }) => level)].join(" ");
  });
  expect(found).toEqual(then);
});

const installed = "model: { default: a/b, provider: auto, base_url: 'https://openrouter.ai/api/v1' }";

test.each([
  { when: "nothing is set", config: "", then: false },
  { when: "the installer's config is all it has", config: installed, then: false },
  { when: "a key was added to that", config: installed, env: "OPENROUTER_API_KEY=k", then: true },
  { when: "a provider was chosen on the host", config: "model: { provider: nous }", then: true },
  { when: "it has a server of its own", config: "model: { base_url: 'http://box:8080/v1' }", then: true },
])("whether an agent has a model when $when", ({ config, env = "", then }) => {
  const files = Object.entries({ "/h/config.yaml": config, "/h/.env": env }).map(([path, text]) => [
    path,
    { text, mode: "600" },
  ]);
  const observed = new MockObserved(new Map(files), {}).ask(settingsProbes("/h"));
  expect(hasModel(settingsOf("/h", observed), false)).toBe(then);
});
