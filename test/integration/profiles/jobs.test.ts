import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { declaredDefinition } from "../../../components/profiles/host/jobs.js";
import { box, complaints } from "../../unit/inventory/project.js";
import { Home } from "./home.js";

const prompt = 'It\'s "$HOME" `now` \\ é';
const job = (fields: object = {}): string =>
  `jobs: ${JSON.stringify({ ours: { schedule: "0 9 * * *", prompt, ...fields } })}\n`;
const later = "hermes: { version: 0.22.2 }\n";

const nextRun = "2030-01-01T09:00:00+00:00";
const history = { last_status: "ok", last_run_at: "2029-12-31T09:00:00+00:00", next_run_at: nextRun };
const pause = { enabled: false, state: "paused", paused_at: "2029-12-31T10:00:00+00:00", paused_reason: "noisy" };
const quotaHold = { quota_hold_until: nextRun, quota_hold_cron_expr: "0 9 * * *" };
const fromChat = { id: "theirs", name: "chat", schedule: { kind: "cron", expr: "0 7 * * *" }, next_run_at: nextRun };
const hourly = { id: "hourly", schedule: { kind: "interval", minutes: 60 }, next_run_at: nextRun };

async function homeWith(keys: string, files = {}): Promise<Home> {
  const home = new Home();
  await home.apply(keys, files);
  home.editJobs(history, [fromChat, hourly]);
  return home;
}

test.each([
  ["a new prompt keeps the next run", {}, { prompt: "New." }, { ...history, prompt: "New." }],
  ["a new model keeps it too", {}, { model: "other" }, history],
  ["a new model ends the wait for the old one's quota", quotaHold, { model: "other" }, { next_run_at: null }],
  [
    "a new schedule has it worked out again",
    { pending_slot: { scheduled_at: nextRun }, unreachable_retry: { at: nextRun }, ...quotaHold },
    { schedule: "every 2h" },
    { next_run_at: null, schedule_display: "every 120m" },
  ],
  ["a pause is one that Hermes knows", {}, { enabled: false }, { enabled: false, state: "paused", last_status: "ok" }],
])("%s, and a rollback undoes that", async (_, stored, change, expected) => {
  const home = await homeWith(job());
  home.editJobs(stored);
  const before = home.jobs();
  await home.apply(job(change));
  expect(home.jobs()).toMatchObject([expected, fromChat, hourly]);
  expect(Object.keys(home.jobs()[0]!).filter((field) => field in stored)).toEqual([]);
  expect(await home.differences(job(change))).toEqual([]);

  home.rollBack();
  expect(home.jobs()).toEqual(before);
});

const resumed = { enabled: true, state: "scheduled", paused_at: null, paused_reason: null, next_run_at: null };

test.each([
  ["paused", pause, "enabled", resumed],
  ["paused, and then only enabled", { ...pause, enabled: true, state: "scheduled" }, "enabled", resumed],
  ["marked as completed", { state: "completed" }, "enabled", resumed],
  [
    "limited to one more run",
    { repeat: { times: 4, completed: 3 } },
    "repeat",
    { repeat: { times: null, completed: 3 } },
  ],
  ["given a script", { script: "other.sh" }, "script", { script: null, next_run_at: nextRun }],
])(
  "a job that was %s by hand is drift, is repaired, and is as it was after a rollback",
  async (_, edit, field, repaired) => {
    const home = await homeWith(job());
    home.editJobs(edit);
    const before = home.jobs();
    expect(await home.differences(job())).toEqual([`job ours.${field} edited`]);
    await home.apply(job());
    expect(home.jobs()[0]).toMatchObject(repaired);
    expect(await home.differences(job())).toEqual([]);

    home.rollBack();
    expect(home.jobs()).toEqual(before);
  },
);

test("a job that is declared as paused may be paused by hand too, but not by half", async () => {
  const home = await homeWith(job({ enabled: false }));
  home.editJobs(pause);
  expect(await home.differences(job({ enabled: false }))).toEqual([]);
  home.editJobs({ enabled: true });
  expect(await home.differences(job({ enabled: false }))).toEqual(["job ours.enabled edited"]);
});

test("a rollback brings a removed job back with its history", async () => {
  const home = await homeWith(job());
  const [ours] = home.jobs();
  await home.apply("jobs: {}");
  expect(home.jobs()).toEqual([fromChat, hourly]);
  home.rollBack();
  expect(home.jobs()).toEqual([fromChat, hourly, ours]);
});

test("a rollback does not bring back a next run that has happened since", async () => {
  const home = await homeWith(job());
  await home.apply(job({ schedule: "* * * * *" }));
  home.editJobs({ last_run_at: nextRun });
  home.rollBack();
  expect(home.jobs()[0]).toMatchObject({ schedule: { expr: "0 9 * * *" }, last_run_at: nextRun, next_run_at: null });
});

test("a second copy of our job goes", async () => {
  const home = await homeWith(job());
  home.editJobs({}, [{ id: home.jobs()[0]!.id! }]);
  await home.apply(job());
  expect(home.jobs()).toMatchObject([{ ...history, prompt }, fromChat, hourly]);
});

test("a job with no script has the fields that existing manifests hashed", () => {
  expect(
    Object.keys(declaredDefinition("ours", { schedule: "every 1h", prompt }, "")!)
      .sort()
      .join(" "),
  ).toBe("deliver enabled model name prompt provider schedule skills workdir");
});

test("an edit waits for the scheduler's lock, so neither loses the other's job", async () => {
  const home = new Home();
  home.write("cron/.jobs.lock", "");
  const slowScheduler = `import fcntl, json, time
lock = open(".jobs.lock", "a"); fcntl.flock(lock, fcntl.LOCK_EX); print(flush=True)
time.sleep(2)
with open("jobs.json", "w") as file: json.dump({"jobs": [{"id": "theirs"}]}, file)`;
  const scheduler = spawn("python3", ["-c", slowScheduler], { cwd: `${home.hermes}/cron` });
  await once(scheduler.stdout, "data");
  await Promise.all([home.apply(job()), once(scheduler, "close")]);
  expect(home.jobs()).toMatchObject([{ id: "theirs" }, { name: "ours", prompt }]);
});

describe("the next run", () => {
  const nextRuns = (home: Home) => home.jobs().map(({ next_run_at }) => next_run_at);

  test.each([
    ["config", "config: { timezone: ZONE }"],
    ["HERMES_TIMEZONE", "env: { HERMES_TIMEZONE: ZONE }"],
    ["TZ", "env: { TZ: ZONE }"],
    ["a variable that the config names", 'config: { timezone: "${PLACE}" }\nenv: { PLACE: ZONE }'],
    ["the service's environment", "gateway: { environment: { TZ: ZONE } }"],
  ])("of every job that goes by the clock follows a time zone in %s", async (_, keys) => {
    const inZone = (zone: string): string => job() + keys.replace(/\bZONE/, zone);
    const home = await homeWith(inZone("Asia/Tokyo"));
    expect(await home.differences(inZone("Asia/Tokyo"))).toEqual([]);

    for (const changed of [inZone("Europe/Paris"), job()]) {
      expect(await home.differences(changed)).toEqual(
        expect.arrayContaining(["job ours.next_run_at pending", "job chat.next_run_at pending"]),
      );
      await home.apply(changed);
      expect(nextRuns(home)).toEqual([null, null, nextRun]);
      expect(await home.differences(changed)).toEqual([]);
      home.rollBack();
      expect(nextRuns(home)).toEqual([nextRun, nextRun, nextRun]);
    }
  });

  test("follows a zone that a profile inherits, even as the profile is parked", async () => {
    const keys = (zone: string, parked: boolean): string =>
      `config: { timezone: ${zone} }\nprofiles: { a: { parked: ${parked}, ${job().trim()} } }`;
    const home = new Home();
    await home.apply(keys("Asia/Tokyo", false));
    home.editJobs(history, [], "profiles/a");
    await home.apply(keys("Europe/Paris", true));
    expect(home.jobs("profiles/.off/a")).toMatchObject([{ next_run_at: null }]);
    home.rollBack();
    expect(home.jobs("profiles/a")).toMatchObject([history]);
  });

  test.each([
    ["leaves the shared gateway", later, later, true],
    ["moves from our job runner to the shared gateway, in an update", "", later, false],
  ])("follows the host's TZ when a profile %s", async (_, before, after, standalone) => {
    const keys = (hermes: string, standalone: boolean): string =>
      `${hermes}env: { TZ: Asia/Tokyo }\nprofiles: { a: { standalone: ${standalone}, ${job().trim()} } }`;
    const home = new Home();
    await home.apply(keys(before, false));
    home.editJobs(history, [], "profiles/a");
    await home.apply(keys(after, standalone));
    expect(home.jobs("profiles/a")).toMatchObject([{ next_run_at: null }]);
  });

  test("waits for a provider's quota only until the profile has another model", async () => {
    const home = await homeWith(`${job()}config: { model: { provider: a } }`);
    home.editJobs(quotaHold);
    await home.apply(`${job()}config: { model: { provider: a }, agent: { max_turns: 5 } }`);
    expect(nextRuns(home)).toEqual([nextRun, nextRun, nextRun]);
    await home.apply(`${job()}config: { model: { provider: b } }`);
    expect(nextRuns(home)).toEqual([null, nextRun, nextRun]);
  });

  test.each([
    ["env: { HERMES_TIMEZONE: UTC }\nprofiles: { a: {} }", "env.HERMES_TIMEZONE"],
    ["gateway: { environment: { HERMES_TIMEZONE: UTC } }\nprofiles: { a: {} }", "environment.HERMES_TIMEZONE"],
    ["profiles: { a: { env: { HERMES_TIMEZONE: UTC } } }", "profiles.a.env.HERMES_TIMEZONE"],
  ])("cannot follow %j on a release that ignores it", (keys, key) => {
    const hermes = `hermes: { version: 0.22.2, method: installer, commit: ${"a".repeat(40)} }\n`;
    expect(complaints(box(hermes + keys))).toEqual([expect.stringMatching(`${key}.*set config.timezone instead`)]);
  });
});

test.each([
  ["0.19.0", "", { default: "new", provider: "a" }, { provider_snapshot: "a" }],
  ["0.19.0", "", { default: "old", provider: "b" }, { model_snapshot: "old" }],
  ["0.22.2", later, { default: "new", provider: "a" }, { model_snapshot: "old", provider_snapshot: "a" }],
])("on %s%s a job made in chat runs on with %j, and a rollback undoes that", async (_, hermes, model, kept) => {
  const home = await homeWith(`${hermes}${job()}config: { model: { default: old, provider: a } }`);
  home.editJobs({}, [{ id: "remembers", model_snapshot: "old", provider_snapshot: "a" }]);
  const before = home.jobs();
  await home.apply(`${hermes}${job()}config: { model: ${JSON.stringify(model)} }`);
  expect(home.jobs().at(-1)).toEqual({ id: "remembers", ...kept });
  home.rollBack();
  expect(home.jobs()).toEqual(before);
});

describe("a job's script", () => {
  const text = "#!/bin/sh\necho 'é' \"$1\"\n";
  const files = { "tools/disk use.sh": text };
  const keys = job({ prompt: undefined, script: "tools/disk use.sh" });
  const path = "scripts/hermes-fleet/ours/disk use.sh";

  test.each([
    ["runs alone without a prompt", keys, { prompt: "", no_agent: true }],
    ["feeds the agent with one", job({ script: "tools/disk use.sh" }), { prompt, no_agent: false }],
  ])("%s", async (_, declared, expected) => {
    const home = new Home();
    const { changedPaths } = await home.apply(declared, files);
    expect(home.jobs()).toMatchObject([{ script: "hermes-fleet/ours/disk use.sh", ...expected }]);
    expect(home.read(path)).toBe(text);
    expect(await home.differences(declared, files)).toEqual([]);
    expect([...changedPaths]).toEqual([]);
  });

  test("arrives the same when it was saved on Windows", async () => {
    const home = new Home();
    await home.apply(keys, { "tools/disk use.sh": `\ufeff${text.replaceAll("\n", "\r\n")}` });
    expect(home.read(path)).toBe(text);
  });

  test("is drift once it is edited, and goes with its job, leaving what it wrote", async () => {
    const home = await homeWith(keys, files);
    home.write(path, "echo edited\n");
    expect((await home.plan(keys, files)).changes).toMatchObject([
      { kind: "script", cause: "edited", diff: expect.stringContaining("-echo edited") },
    ]);
    await home.apply(keys, files);
    expect(home.read(path)).toBe(text);

    await home.apply("jobs: {}");
    expect(home.list("scripts")).toEqual([]);
    home.rollBack();
    expect(await home.differences(keys, files)).toEqual([]);

    home.write("scripts/hermes-fleet/ours/seen.db", "its data");
    await home.apply("jobs: {}");
    expect(home.read("scripts/hermes-fleet/ours/seen.db")).toBe("its data");
  });

  test.each([
    [{ script: "gone.sh" }, "jobs.ours.script: gone.sh does not exist"],
    [{ script: "report.js" }, "report.js must end in .sh, .bash or .py"],
    [{ script: "wide.py" }, "wide.py is not UTF-8"],
    [{ script: "empty.sh" }, "empty.sh is empty"],
    [{ script: "ok.sh", prompt: undefined, model: "big" }, "jobs.ours.model: has no effect"],
    [{ prompt: undefined }, "needs a prompt, a promptFile or a script"],
    [{ promptFile: "ok.sh" }, "and not both"],
  ])("refuses %j", (fields, message) => {
    const project = {
      "report.js": "1",
      "ok.sh": "true",
      "empty.sh": "\n",
      "wide.py": Buffer.from("\ufeff1", "utf16le"),
    };
    expect(complaints({ ...project, "inventory/fleet.yaml": box(job(fields)) })).toEqual([
      expect.stringContaining(message),
    ]);
  });
});
