// One description of a service, under systemd and in both of launchd's domains.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { renderService } from "../../components/service/render.js";
import { sh } from "../../src/shell.js";
import { awkwardArgument, awkwardLine, everyAwkwardPiece } from "../support/awkward.js";
import { exits, read } from "../support/fleet.js";
import { assertionsOf, jobsOf, useMacs } from "../support/mac.js";
import { applyNow, differences, targetNamed, withOnly } from "../support/direct.js";

const fleet = useMacs({ linux: 1 });
const patience = { timeout: 60_000, interval: 500 };

describe.each(["systemd", "gui", "system"])("under %s", (manager) => {
  const host = () => (manager === "systemd" ? fleet.hosts[0] : fleet.macs[0]);

  function declared(keys) {
    const target = targetNamed(fleet.project, host().name);
    const { machine } = target;
    const service = {
      name: "job",
      description: everyAwkwardPiece,
      workingDirectory: machine.home,
      environment: {},
      ...keys,
    };
    return withOnly(target, "job", renderService(service, { machine, domain: manager }));
  }

  test("awkward paths, arguments and values reach the program unchanged", async () => {
    const folder = `${await read(host(), "pwd")}/${everyAwkwardPiece}`;
    const words = [everyAwkwardPiece, ";", "", ...fc.sample(awkwardArgument, { seed: 4, numRuns: 100 })];
    const values = [everyAwkwardPiece, ...fc.sample(awkwardLine, { seed: 4, numRuns: 50 })];
    const environment = Object.fromEntries(values.map((value, index) => [`V${index}`, value]));
    const variables = Object.keys(environment).map((name) => `"$${name}"`);
    const program = `#!/bin/sh\nprintf '%s\\0' "$PWD" ${variables.join(" ")} "$@" >~/seen; exec sleep 9999`;
    await read(host(), sh`rm -f seen; mkdir -p ${folder}; cd ${folder}; printf %s ${program} >run; chmod 700 run`);

    const target = declared({ command: [`${folder}/run`, ...words], workingDirectory: folder, environment });
    await applyNow(target);
    expect((await host().run("cat seen")).stdout.split("\0")).toEqual([folder, ...values, ...words, ""]);
    expect(await differences(target)).toEqual([]);
  });

  test("given a schedule, it stops running and then runs at its times, through failures and a reboot", async () => {
    const ticks = async () => Number(await read(host(), "cat ticks | wc -l"));
    const schedule = { everySeconds: 1 };
    const target = declared({ command: ["/bin/sh", "-c", "echo >>ticks; exit 3"], schedule });
    await read(host(), ": >ticks");
    await applyNow(target);
    await expect.poll(ticks, patience).toBeGreaterThan(1);
    expect(await differences(target)).toEqual([]);

    await host().reboot();
    if (manager === "gui") await host().login();
    await expect.poll(ticks, patience).toBeGreaterThan((await ticks()) + 1);
  });

  test("a changed schedule is loaded, without a run", async () => {
    const target = declared({
      command: ["/bin/sh", "-c", "echo >>daily"],
      schedule: { at: [{ minute: 7, hour: 3, day: 31 }] },
    });
    await read(host(), "rm -f daily");
    // Two steps, because the schedule before would fire in between.
    await applyNow(declared({ command: ["/usr/bin/true"], schedule: { at: [{ minute: 7, hour: 4, day: 31 }] } }));
    await applyNow(target);
    expect(await read(host(), "ls")).not.toContain("daily");
    if (manager === "systemd") {
      expect(await read(host(), "systemctl --user show -P TimersCalendar hermes-fleet-job.timer")).toContain(
        "*-*-31 03:07:00",
      );
    } else {
      await host().calendarTime(new Date("2030-01-31T03:07:00Z"));
      await expect.poll(() => read(host(), "ls"), patience).toContain("daily");
    }
  });

  test("one that does not stay up is rolled back, with its own words", async () => {
    const quitter = declared({ command: ["/bin/sh", "-c", "echo no licence; exit 3"] });
    await expect(applyNow(quitter)).rejects.toThrow(/did not stay up[^]*no licence[^]*rolled back/);
  });

  test("without its schedule it runs all the time again, and once removed it leaves nothing", async () => {
    const target = declared({ command: ["/bin/sleep", "8888"] });
    const processes = () => read(host(), "ps -ax -o command= 2>/dev/null || cat /proc/[0-9]*/cmdline | tr '\\0' ' '");
    await applyNow(target);
    expect(await processes()).toContain("sleep 8888");

    await applyNow(target, { leaving: true });
    expect(await processes()).not.toContain("sleep 8888");
    const folders = ".config/systemd Library/LaunchAgents /Library/LaunchDaemons .hermes-fleet/jobs";
    expect(await read(host(), `find ${folders} ! -type d 2>/dev/null || true`)).toBe("");
    if (manager !== "systemd") expect(await jobsOf(host())).toEqual([]);
  });
});

test("LaunchAgent and KeepAwake work in a Pulumi program of the user's own", async () => {
  const { project, macs, sshConfig } = fleet;
  const [mac] = macs;
  await exits(0, project.fleet("env"));
  project.write(
    "stacks/index.js",
    `import { KeepAwake, LaunchAgent } from "hermes-fleet";
     const account = { ssh: "ada@m1", platform: "darwin-arm64", sshConfig: "${sshConfig}" };
     new LaunchAgent("relay", { ...account, command: ["/bin/sleep", "7777"], localNetwork: true });
     new KeepAwake("awake", { ...account, admin: "${mac.admin}", domain: "system", keepDisplayAwake: true });`,
  );
  await mac.login();
  await exits(0, project.pulumi("up", "--yes", "--skip-preview", "--stack", "mac-arm64"));
  expect(await jobsOf(mac)).toEqual(["agent relay.plist", "daemon keep-awake.plist", "gui relay", "system keep-awake"]);
  expect(await assertionsOf(mac)).toContain("PreventUserIdleDisplaySleep");
});
