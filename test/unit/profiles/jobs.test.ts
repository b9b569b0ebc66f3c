import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { layoutOf } from "../../../src/converge/layout.js";
import { editJobs, type Definition } from "../../../src/converge/profiles/job-store.js";
import { declaredDefinition } from "../../../src/converge/profiles/jobs.js";
import { project } from "../inventory/project.js";

const daily = { schedule: "0 9 * * *", prompt: 'It\'s "$HOME" `now` \\ é\n' };
const history = { last_status: "ok", next_run_at: "2030-01-01T09:00:00+00:00" };

function store() {
  const home = project({});
  const path = `${home}/cron/jobs.json`;
  mkdirSync(`${home}/cron`);
  const layout = layoutOf({ platform: "linux-x64", user: "agent", home });
  return {
    home,
    write: (jobs: object[]) => writeFileSync(path, JSON.stringify({ jobs })),
    read: () => (JSON.parse(readFileSync(path, "utf8")) as { jobs: object[] }).jobs,
    edit: (edits: Record<string, Definition | null>) =>
      promisify(execFile)("/bin/sh", ["-ec", editJobs(layout, [home], edits)]),
  };
}

const defined = (changes: object = {}): Definition => declaredDefinition("ours", { ...daily, ...changes }, "")!;

test.each([
  ["a new prompt keeps the next run", { prompt: "New." }, history],
  [
    "a new schedule has it worked out again",
    { schedule: "every 2h" },
    { next_run_at: null, schedule_display: "every 120m" },
  ],
  ["a pause is one that Hermes knows", { enabled: false }, { state: "paused", last_status: "ok" }],
])("%s", async (_, change, expected) => {
  const jobs = store();
  jobs.write([{ id: "ours", ...defined(), ...history }, { id: "theirs" }, { id: "ours" }]);
  await jobs.edit({ ours: defined(change) });
  expect(jobs.read()).toMatchObject([{ ...defined(change), ...expected }, { id: "theirs" }]);
});

test("an edit waits for the scheduler's lock, so neither loses the other's job", async () => {
  const jobs = store();
  const slowScheduler = `import fcntl, json, time
lock = open(".jobs.lock", "a"); fcntl.flock(lock, fcntl.LOCK_EX); print(flush=True)
time.sleep(1)
with open("jobs.json", "w") as file: json.dump({"jobs": [{"id": "theirs"}]}, file)`;
  const scheduler = spawn("python3", ["-c", slowScheduler], { cwd: `${jobs.home}/cron` });
  await once(scheduler.stdout, "data");
  await Promise.all([jobs.edit({ ours: defined() }), once(scheduler, "close")]);
  expect(jobs.read()).toMatchObject([{ id: "theirs" }, { id: "ours", prompt: daily.prompt }]);
});
