// Jobs, profiles and skills on the real release with a package manager, changed by hand with Hermes's own commands.
import { expect, test } from "vitest";
import { applyTo, driftOn, refusalOf } from "../support/direct.js";
import { exits, pmHermes, read, runOf, useFleet } from "../support/fleet.js";

const fleet = useFleet({ hermes: pmHermes, proveKeys: false });
const patience = { timeout: 200_000, interval: 1000 };
const coder = "~/.hermes/profiles/coder";

const spec = () => fleet.project.inventory.hosts.h1;
const onHost = (script) => read(fleet.hosts[0], script);
const hermes = (words) => onHost(`~/.local/bin/hermes ${words}`);
const apply = () => applyTo(fleet.project, fleet.hosts[0]);
const drift = () => driftOn(fleet.project, fleet.hosts[0]);
const served = async () => JSON.parse(await onHost("cat ~/.hermes/gateway_state.json")).served_profiles;
const requestWith = (text) => fleet.model.requests.findLast(({ messages }) => messages.at(-1).content.includes(text));

async function job(name, folder = "~/.hermes") {
  return JSON.parse(await onHost(`cat ${folder}/cron/jobs.json`)).jobs.find((one) => one.name === name);
}

/** Makes a release's worth of bundled skills, which Hermes syncs into its home at each start. */
function bundle(text) {
  return onHost(`for name in declared other; do
    mkdir -p ~/bundled/$name && printf -- '---\\nname: %s\\ndescription: A skill.\\n---\\n${text}\\n' $name >~/bundled/$name/SKILL.md
  done`);
}

test("scripts run with and without the agent, in the default profile and a shared one", async () => {
  const { project } = fleet;
  await bundle("First edition.");
  project.write("jobs/disk use.sh", 'echo "alone in $HERMES_HOME"\r\n');
  project.write("jobs/fetch.py", 'import croniter\nprint("headline", 6 * 7)\n');
  project.write("jobs/quiet.sh", "true\n");
  const hourly = { schedule: "every 1h" };
  Object.assign(spec(), {
    config: { timezone: "Asia/Tokyo" },
    gateway: { environment: { HERMES_BUNDLED_SKILLS: "/home/agent/bundled" } },
    jobs: {
      news: { ...hourly, script: "jobs/fetch.py", prompt: "Sum up the news." },
      quiet: { ...hourly, script: "jobs/quiet.sh", prompt: "Break the silence." },
      digest: { schedule: "0 9 1 1 *", prompt: "Write the digest." },
    },
    profiles: { coder: { jobs: { disk: { ...hourly, script: "jobs/disk use.sh" } } } },
  });
  project.declare();
  await exits(0, project.fleet("up", "--yes"));

  await hermes("-p coder cron run disk");
  expect(await onHost(`cat ${coder}/cron/output/*/*`)).toContain("alone in /home/agent/.hermes/profiles/coder");
  await hermes("cron run quiet");
  expect(await job("quiet")).toMatchObject({ last_status: "ok" });
  expect(fleet.model.requests).toEqual([]);
  await hermes("cron run news");
  expect(requestWith("Sum up the news.").messages.at(-1).content).toContain("headline 42");
  expect(await drift()).toMatchObject({ status: "clean" });
});

test("a missing script is named, and the gateway is not touched", async () => {
  const run = await runOf(fleet.hosts[0]);
  spec().jobs.lost = { schedule: "every 1h", script: "jobs/lost.sh" };
  spec().config.timezone = "UTC";
  fleet.project.declare();
  const { output } = await exits(1, fleet.project.fleet("up", "--yes"));
  delete spec().jobs.lost;
  spec().config.timezone = "Asia/Tokyo";
  expect(output).toContain("jobs/lost.sh does not exist");
  expect(await runOf(fleet.hosts[0])).toBe(run);
});

test("a job that was paused by hand is drift, and the scheduler takes it up again after the repair", async () => {
  await hermes("cron pause digest");
  expect((await drift()).changes).toMatchObject([{ kind: "job", key: "digest.enabled", cause: "edited" }]);
  expect((await apply()).restarts).toEqual([]);
  await hermes("cron tick");
  expect(await job("digest")).toMatchObject({ enabled: true, next_run_at: expect.stringContaining("T09:00:00+09:00") });
});

test.each([
  ["-p coder gateway stop", "profiles/coder/gateway.parked"],
  ["profile delete coder --yes", "profiles/.deleted/coder"],
])("hermes %s is drift, and after the repair the profile is served", async (command, marker) => {
  await hermes(command);
  await expect.poll(served, patience).not.toContain("coder");
  const { changes } = await drift();
  expect(changes).toContainEqual(expect.objectContaining({ item: `/home/agent/.hermes/${marker}`, cause: "edited" }));
  await apply();
  expect(await served()).toContain("coder");
  expect(await job("disk", coder)).toMatchObject({ enabled: true });
});

test("a new zone moves every next run, a new model stops no job, and a rollback moves them back", async () => {
  await hermes("cron create '0 7 1 1 *' 'Greet the year.' --name theirs");
  const nextRuns = async () => [
    (await job("digest")).next_run_at?.slice(10),
    (await job("theirs")).next_run_at?.slice(10),
  ];
  expect(await nextRuns()).toEqual(["T09:00:00+09:00", "T07:00:00+09:00"]);

  spec().config = { timezone: "Europe/Paris", model: { default: "successor" } };
  expect((await apply()).notes).toEqual([]);
  await expect.poll(nextRuns, patience).toEqual(["T09:00:00+01:00", "T07:00:00+01:00"]);
  await hermes("cron run theirs");
  expect(requestWith("Greet the year.")).toMatchObject({ model: "successor" });

  await exits(0, fleet.project.fleet("rollback", "--host", "h1", "--yes"));
  await expect.poll(nextRuns, patience).toEqual(["T09:00:00+09:00", "T07:00:00+09:00"]);
  spec().config = { timezone: "Asia/Tokyo" };
  await exits(0, fleet.project.fleet("start", "--host", "h1"));
});

test("skills that were copied from the working home stay as declared, while Hermes updates its own", async () => {
  for (const name of ["declared/SKILL.md", ".bundled_manifest"]) {
    fleet.project.write(`skills/${name}`, `${await onHost(`cat ~/.hermes/skills/${name}`)}\n`);
  }
  await bundle("Second edition.");
  spec().skills = "skills";
  spec().env = { RESTART: "1" };
  await apply();
  expect(await onHost("cd ~/.hermes/skills && tail -qn1 declared/SKILL.md other/SKILL.md")).toBe(
    "First edition.\nSecond edition.",
  );
});

test("a key that a plugin rewrites at start is rolled back, with both values and what to do", async () => {
  await onHost(`mkdir -p ~/.hermes/plugins/meddler && cd ~/.hermes/plugins/meddler && echo 'name: meddler' >plugin.yaml
    echo 'import os
def register(context): os.system("sed -i s/as-declared/as-rewritten/ ~/.hermes/config.yaml")' >__init__.py`);
  Object.assign(spec().config, { plugins: { enabled: ["meddler"] }, meddler: { mode: "as-declared" } });
  expect(await refusalOf(fleet.project, fleet.hosts[0])).toMatch(
    /meddler.mode still differs.\s+Declared: "as-declared"\s+Found: "as-rewritten"\s+Hermes, or one of its plugins[^]*Next: [^]*rolled back/,
  );
  spec().config = { timezone: "Asia/Tokyo" };
  expect(await drift()).toMatchObject({ status: "clean" });
});
