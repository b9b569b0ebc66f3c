// The launcher, run by this machine's Perl as launchd would run it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { renderLaunchAgent } from "../../../components/launch-agent/render.js";
import { contentOf } from "../../../components/spec/host/files.js";
import type { Service } from "../../../src/converge/in-service.js";
import { awkwardArgument, awkwardLine, awkwardName } from "../../support/awkward.js";

const roles = {
  gateway: { gateway: { home: "/", channels: [], healthyWithinSeconds: 1, drainSeconds: 0 } },
  service: {},
  timer: { schedule: { at: [{ minute: 0 }] } },
};
const patience = { timeout: 20_000 };

function install(script: string, more: Partial<Service> = {}, folder = "home") {
  const scratch = fs.mkdtempSync(join(tmpdir(), "launcher-"));
  onTestFinished(() => fs.rmSync(scratch, { recursive: true }));
  const home = join(scratch, folder);
  const command = ["/bin/sh", "-c", script, ...(more.command ?? [])];
  const service = { name: "job", description: "", workingDirectory: home, environment: {}, ...more, command };
  const [path, file] = Object.entries(
    renderLaunchAgent(service, { platform: "darwin-x64", user: "u", home }, "gui").files!,
  )[0]!;
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, contentOf(file), { mode: 0o700 });
  const logFile = `${home}/.hermes-fleet/logs/job.log`;
  return {
    ...{ home, path, logFile },
    log: () => (fs.existsSync(logFile) ? fs.readFileSync(logFile, "utf8") : ""),
    start() {
      const child = spawn("/usr/bin/perl", [path], { env: { PATH: "/usr/bin:/bin" }, stdio: "inherit" });
      onTestFinished(() => void child.kill("SIGKILL"));
      return { child, exit: once(child, "exit").then(([code]) => code as number) };
    },
  };
}

test.each([
  { role: "gateway", script: "exit 78", tells: 0 },
  { role: "gateway", script: "exit 0", tells: 0 },
  { role: "timer", script: "exit 0", tells: 0 },
  { role: "timer", script: "exit 3", tells: 3 },
] as const)("after a $role's `$script`, launchd is told $tells", async ({ role, script, tells }) => {
  expect(await install(script, roles[role]).start().exit).toBe(tells);
});

test.each([
  { role: "gateway", script: "exit 75", code: 75 },
  { role: "gateway", script: "kill -KILL $$", code: 137 },
  { role: "service", script: "exit 0", code: 0 },
  { role: "service", script: "exit 78", code: 78 },
] as const)(
  "after a $role's `$script`, the launcher starts it again, until it is stopped",
  async ({ role, script, code }) => {
    const job = install(script, { ...roles[role], launchd: { ThrottleInterval: 2 } });
    const { child, exit } = job.start();
    const run = () => fs.promises.readFile(`${job.path}.run`, "utf8");
    await expect.poll(run, patience).toMatch(new RegExp(`^${child.pid} \\d+ 1 ${code} 1\n`));
    fs.writeFileSync(`${job.path}.stopped`, "");
    expect(await exit).toBe(0);
  },
);

test("an interval is kept by the launcher, whose record has the last run's exit code and no restarts", async () => {
  const job = install("echo ran; exit 3", { schedule: { everySeconds: 1 } });
  const { child } = job.start();
  await expect.poll(() => job.log().match(/ran/g)?.length, patience).toBeGreaterThan(2);
  await expect.poll(() => fs.readFileSync(`${job.path}.run`, "utf8")).toMatch(new RegExp(`^${child.pid} \\d+ 0 3\n`));
});

const listens = `for name in HUP USR1 USR2; do trap "echo got $name" $name; done
  for name in INT TERM; do trap "echo got $name; exit" $name; done
  echo ready $$; while :; do sleep 0.1; done`;

test.each([
  { role: "gateway", stop: "INT" },
  { role: "service", stop: "TERM" },
] as const)("signals reach a $role, which is stopped by SIG$stop and then relaunched", async ({ role, stop }) => {
  const job = install(listens, roles[role]);
  const { child, exit } = job.start();
  await expect.poll(job.log, patience).toContain("ready");
  for (const name of ["HUP", "USR1", "USR2"] as const) {
    child.kill(`SIG${name}`);
    await expect.poll(job.log, patience).toContain(`got ${name}`);
  }
  child.kill("SIGTERM");
  expect(await exit).not.toBe(0);
  expect(job.log()).toContain(`got ${stop}`);
});

test("a program that ignores a stop is killed, and a stopped job stays down when it is launched again", async () => {
  const job = install("trap '' TERM; echo ready; sleep 600", { launchd: { ExitTimeOut: 1 } });
  const { child, exit } = job.start();
  await expect.poll(job.log, patience).toContain("ready");
  fs.writeFileSync(`${job.path}.stopped`, "");
  child.kill("SIGTERM");
  expect([await exit, await job.start().exit]).toEqual([0, 0]);
  expect(job.log().match(/ready/g)).toHaveLength(1);
});

test("a suspended program is woken to be stopped", async () => {
  const job = install(listens, roles.gateway);
  const { child, exit } = job.start();
  await expect.poll(job.log, patience).toContain("ready");
  process.kill(Number(/ready (\d+)/.exec(job.log())![1]), "SIGSTOP");
  child.kill("SIGTERM");
  await exit;
  expect(job.log()).toContain("got INT");
});

test("a program that its watchdog calls hung is replaced without launchd, and counted as a restart", async () => {
  // `echo` stands in for the watchdog, and shows what it was told.
  const job = install(listens, { ...roles.gateway, watchdog: "/bin/echo" });
  const { child } = job.start();
  await expect.poll(job.log, patience).toContain("ready");
  expect(job.log()).toContain(`ALRM ${child.pid}\n`);
  const program = /ready (\d+)/.exec(job.log())![1];
  child.kill("SIGALRM");
  await expect.poll(() => job.log().match(/ready/g), patience).toHaveLength(2);
  expect(fs.existsSync(`/proc/${program}`)).toBe(false);
  expect(fs.readFileSync(`${job.path}.run`, "utf8")).toMatch(new RegExp(`^${child.pid} \\d+ 1\n$`));
});

test("a second launcher waits for the first, and one that is killed takes its program along", async () => {
  const job = install(listens);
  const first = job.start();
  await expect.poll(job.log, patience).toContain("ready");
  const program = /ready (\d+)/.exec(job.log())![1];
  const second = job.start();
  await expect
    .poll(() => fs.readFileSync("/proc/locks", "utf8"), patience)
    .toMatch(new RegExp(`-> FLOCK .* ${second.child.pid} `));
  first.child.kill("SIGKILL");
  await expect.poll(() => job.log().match(/ready/g), patience).toHaveLength(2);
  const commandLine = () => fs.promises.readFile(`/proc/${program}/cmdline`, "utf8").catch(() => "");
  await expect.poll(commandLine, patience).toBe("");
});

test("each line of output gets a time, and a full log is rotated, keeping three", async () => {
  const job = install("printf 'one\\ntw'; sleep 0.1; echo o >&2", roles.timer);
  fs.mkdirSync(dirname(job.logFile));
  for (const number of [1, 2, 3]) fs.writeFileSync(`${job.logFile}.${number}`, `was ${number}`);
  fs.writeFileSync(job.logFile, Buffer.alloc(5 * 1024 * 1024));
  await job.start().exit;
  expect(job.log().replace(/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ/g, "TIME")).toBe("TIME one\nTIME two\n");
  expect(fs.readdirSync(dirname(job.logFile))).toEqual(["job.log", "job.log.1", "job.log.2", "job.log.3"]);
  expect(fs.readFileSync(`${job.logFile}.3`, "utf8")).toBe("was 2");
});

test("awkward arguments, values and folders reach the program unchanged", async () => {
  const situation = fc.tuple(fc.array(awkwardArgument, { minLength: 5 }), awkwardLine, awkwardName);
  for (const [words, VALUE, folder] of fc.sample(situation, { seed: 4, numRuns: 30 })) {
    const job = install(
      'printf "%s\\0" "$PWD" "$VALUE" "$@" >seen',
      { ...roles.timer, command: ["sh", ...words], environment: { VALUE } },
      folder,
    );
    await job.start().exit;
    expect(fs.readFileSync(`${job.home}/seen`, "utf8").split("\0")).toEqual([
      fs.realpathSync(job.home),
      VALUE,
      ...words,
      "",
    ]);
  }
});
