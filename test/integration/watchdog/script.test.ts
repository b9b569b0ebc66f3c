// The watchdog's script under this machine's sh. `sleep` and `date` are replaced, so that minutes pass at once.
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { contentOf } from "../../../components/spec/host/files.js";
import { judgeRestarts } from "../../../components/watchdog/host/status.js";
import { renderWatched, watchdogFiles } from "../../../components/watchdog/render.js";
import { frozenCheck } from "../../../src/converge/gateway/frozen.js";
import { prelude } from "../../../src/converge/scripts.js";
import { awkwardName } from "../../support/awkward.js";

/** Both are written as Hermes writes them. */
const writers = `
  H=$HOME/.hermes
  beat() { printf '{"pid": 7, "monotonic": %s%s}' "$t" "$1" >"$H/state/gateway.heartbeat"; }
  beat_0_22() { beat ', "loop_tick_socket": true'; }
  report() { printf '{"pid":%s,"gateway_state":"%s",%s"updated_at":"%s"}' "\${writer:-7}" "$1" "$2" "$t" >"$H/gateway_state.json"; }
  every() { [ $((t % $1)) = 0 ]; }`;

function install(folder = "home") {
  const scratch = fs.mkdtempSync(join(tmpdir(), "watchdog-"));
  onTestFinished(() => fs.rmSync(scratch, { recursive: true }));
  const machine = { platform: "linux-x64", user: "u", home: join(scratch, folder) } as const;
  const role = { home: `${machine.home}/.hermes`, channels: [], healthyWithinSeconds: 1, drainSeconds: 0 };
  const service = { name: "gateway", description: "", command: ["/x"], workingDirectory: "/", environment: {} };
  const { files } = renderWatched({ ...service, gateway: role }, "90s", { machine, domain: "gui", hermesHome: "" });
  const { script, restarts } = watchdogFiles("gateway", machine);
  for (const path of [dirname(script), `${role.home}/state`]) fs.mkdirSync(path, { recursive: true });
  fs.writeFileSync(script, contentOf(files![script]!));
  const sh = (text: string): string => {
    const options = { env: { HOME: machine.home, PATH: "/usr/bin:/bin" }, encoding: "utf8", timeout: 20_000 } as const;
    const { stdout, stderr, error } = spawnSync("/bin/sh", ["-c", `${writers}\n${text}`, script], options);
    expect([error, stderr]).toEqual([undefined, ""]);
    return stdout;
  };
  /** Runs `each` at every tick of five minutes, with the time in `t`. Returns when the signal was sent, if it was. */
  const watch = (each: string, before = ""): number | undefined => {
    const said = sh(`t=0 stepped=0
      sleep() { t=$((t + $1)); [ $t -le 300 ] || { echo gave up; exit; }; ${each}; return 0; }
      date() { if [ "$1" = +%s ]; then echo $((t + stepped)); else command date "$@"; fi; }
      kill() { [ "$1" = -0 ] || echo "$* at $t"; }
      ${before}
      set -- KILL 7; . "$0"; wait`);
    expect(said).toMatch(/^gave up\n$|no heartbeat for 90s\n-s KILL 7 at \d+\n$/);
    return Number(/ at (\d+)/.exec(said)?.[1]) || undefined;
  };
  return { machine, role, sh, watch, restarts, record: () => fs.readFileSync(restarts, "utf8") };
}

const once = "[ $t != 10 ] || beat";

test.each([
  { when: "it beats", each: "every 30 && beat" },
  { when: "it stops beating", each: "[ $t -le 60 ] && every 30 && beat", killedAt: 150 },
  { when: "only its report changes, on 0.19", each: `${once}; report running`, killedAt: 100 },
  { when: "its threads are all busy, on 0.22", each: `${once}_0_22; every 60 && report running` },
  { when: "it is wholly frozen, on 0.22", each: `${once}_0_22`, before: "report running", killedAt: 100 },
  { when: "it never beats", each: ":" },
  { when: "only an earlier run did", each: ":", before: "beat" },
  { when: "it is draining", each: `${once}; [ $t != 20 ] || report draining` },
  { when: "a change is open", each: once, before: 'mkdir "$HOME/.hermes-fleet/transaction"' },
  {
    when: "a change has ended",
    each: `${once}; [ $t != 110 ] || rmdir "$HOME/.hermes-fleet/transaction"`,
    before: 'mkdir "$HOME/.hermes-fleet/transaction"',
    killedAt: 190,
  },
  { when: "the machine sleeps for a day", each: `${once}; [ $t != 100 ] || stepped=86400`, killedAt: 190 },
  { when: "the clock is set back", each: `${once}; [ $t != 50 ] || stepped=-86400`, killedAt: 100 },
  { when: "the disk is full", each: once, before: "df() { printf 'heading\\n/dev/a 9 9 0 100%% /\\n'; }" },
  { when: "the heartbeat is a pipe", each: ":", before: 'mkfifo "$H/state/gateway.heartbeat"' },
  { when: "it becomes a link", each: '[ $t != 10 ] || ln -s /etc/passwd "$H/state/gateway.heartbeat"' },
  { when: "it is huge", each: `${once}; [ $t != 10 ] || truncate -s 50G "$H/state/gateway.heartbeat"`, killedAt: 100 },
])("when $when, the signal comes at $killedAt", ({ each, before, killedAt }) => {
  const { watch, restarts } = install();
  expect([watch(each, before), fs.existsSync(restarts)]).toEqual([killedAt, killedAt !== undefined]);
});

test("status reads what the script records, in a home of any name, and the record stays short", () => {
  for (const folder of fc.sample(awkwardName, { seed: 18, numRuns: 8 })) {
    const { watch, restarts, record } = install(folder);
    fs.writeFileSync(restarts, "older\n".repeat(500));
    expect(watch(once)).toBe(100);
    expect(record().split("\n")).toHaveLength(101);
    expect(judgeRestarts("g", record(), Date.now())[0]?.text).toMatch(/^g hung.*Z \(no heartbeat for 90s\)$/);
  }
});

test("a restart by Hermes's own watchdog is recorded once, however many starts find its report", () => {
  const { watch, record } = install();
  for (let start = 0; start < 2; start++) watch("t=300", `report degraded '"exit_reason":"loop_liveness_watchdog",'`);
  expect(judgeRestarts("g", record(), Date.now())[0]?.text).toMatch(/\(its event loop was stuck\)$/);
});

test.each([
  { when: "writes nothing", each: "", frozenAt: 100 },
  { when: "beats", each: "every 30 && beat" },
  { when: "writes only its report", each: "every 60 && report draining" },
  { when: "has only an earlier release's heartbeat", each: "writer=8 t=0 report draining" },
])("a drain finds a gateway that $when frozen at $frozenAt", async ({ each, frozenAt }) => {
  const { machine, role, sh } = install();
  sh("t=0; beat; report draining");
  const isFrozen = frozenCheck({ run: async (_doing, script) => sh(`${prelude(machine)}\nset -e\n${script}`) });
  const frozen = [];
  for (let t = 0; t <= 130; t += 10) {
    sh(`t=${t}; ${each}`);
    if (await isFrozen(role, t)) frozen.push(t);
  }
  expect(frozen[0]).toBe(frozenAt);
});
