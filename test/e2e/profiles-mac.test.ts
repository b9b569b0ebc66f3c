// The life of a profile on a Mac, with launchd and BSD's tools.
import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { applyTo, driftOn } from "../support/direct.js";
import { read } from "../support/fleet.js";
import { gatewayRunOf, printJob, useMacs } from "../support/mac.js";

const fleet = useMacs();
const coder = "~/.hermes/profiles/coder";

test("a profile is made, repaired, given its own gateway, dropped and erased", async () => {
  const { project } = fleet;
  const [mac] = fleet.macs;
  const spec = project.inventory.hosts.m1;
  project.write("coder.md", "You review code.\n");
  project.write("review/SKILL.md", "Read the diff.\n");
  project.write("review/run it.sh", "#!/bin/sh\necho ran\n");
  chmodSync(`${project.root}/review/run it.sh`, 0o755);
  project.write("key", "key-marker-0123456789");
  project.inventory.defaults.env.API_SERVER_KEY = { secret: { file: "key" } };
  spec.profiles = {
    coder: {
      env: { OPENAI_API_KEY: { secret: { file: "key" } } },
      persona: "coder.md",
      skills: "review",
      jobs: { digest: { schedule: "0 9 * * *", prompt: "Sum up." } },
    },
  };
  await applyTo(project, mac);
  expect(await read(mac, `${coder}/skills/review/run\\ it.sh`)).toBe("ran");
  expect(await printJob(mac, "ai.hermes.fleet.jobs")).toMatchObject({ state: "running" });
  await expect.poll(() => read(mac, "ls ~/.hermes-fleet/job-runs"), { timeout: 60_000 }).toBe("coder");

  await read(mac, `cd ${coder} && echo Edited. >>SOUL.md && chmod -x skills/review/*.sh && rm cron/jobs.json`);
  expect((await driftOn(project, mac)).changes).toMatchObject([
    { profile: "coder", kind: "persona", diff: expect.stringContaining("-Edited.") },
    { profile: "coder", kind: "skill", key: "mode" },
    { profile: "coder", kind: "job", key: "digest" },
  ]);

  spec.profiles.coder.standalone = true;
  await applyTo(project, mac);
  expect(await read(mac, `cat ${coder}/SOUL.md && grep -o 'Sum up' ${coder}/cron/jobs.json`)).toBe(
    "You review code.\nSum up",
  );
  expect(await gatewayRunOf(mac, coder)).toContain('"coder"');
  expect(await printJob(mac, "ai.hermes.fleet.jobs")).toBeUndefined();

  await read(mac, `echo remembered >${coder}/MEMORY.md`);
  spec.profiles = {};
  await applyTo(project, mac);
  expect(await printJob(mac, "ai.hermes.fleet.gateway-coder")).toBeUndefined();
  expect(await read(mac, "cd ~/.hermes/profiles && ls && cat .off/coder/.env .off/coder/MEMORY.md")).toBe("remembered");
  expect(await project.fleet("profile", "erase", "coder", "--host", "m1", "--yes")).toMatchObject({ code: 0 });
  expect(await read(mac, "ls ~/.hermes/profiles/.off")).toBe("");
});
