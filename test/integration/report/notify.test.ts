import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { sh } from "../../../src/shell.js";
import { monitorDrift, monitorStatus } from "../../../src/report/monitoring.js";
import { notify } from "../../../src/report/notify.js";
import { isWell } from "../../../src/report/status.js";
import { agentOf, hostOf } from "../../support/agents.js";
import { checkout, Project } from "../../support/project.js";

/** `run` says whether the command was run. `host` is undefined for a run that failed. */
function watcher() {
  const folder = mkdtempSync(join(tmpdir(), "fleet-notify-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [log, state] = [join(folder, "log"), join(folder, "state.json")];
  const run = (host, { exit = 0, selection = "", file = state } = {}) => {
    writeFileSync(log, "");
    const problems = host && (host.changes ? monitorDrift : monitorStatus)([host], []).problems;
    const exitCode = host && (host.changes ? host.status === "clean" : isWell(host)) ? 0 : 1;
    const notice = { command: "status", selection, exitCode, report: "a report", problems };
    run.faults = notify(sh`cat >${log}; exit ${exit}`, notice, file);
    return readFileSync(log, "utf8") === "a report";
  };
  return { run, state };
}

const well = hostOf("box");
const failing = (topic, text = "") => hostOf("box", { findings: [{ topic, level: "failing", text }] });
const warned = hostOf("box", { findings: [{ topic: "disk", level: "warning", text: "" }] });
const away = hostOf("box", { status: "away", gateways: [] });
const jobs = (...names) => ({
  ...failing("job"),
  agents: [agentOf("box/default", { jobs: names.map((name) => ({ name, declared: true, state: "failed" })) })],
});
const drifted = (key, observed) => ({
  host: "box",
  status: "drifted",
  changes: [{ kind: "keys", item: "c", key, observed }],
});

test.each([
  { when: "all stays well", runs: [well, warned, away, well], told: "----" },
  { when: "a fault comes and goes", runs: [well, failing("disk"), failing("disk"), well, well], told: "-x-x-" },
  { when: "only an age differs", runs: [failing("backup", "3 hours"), failing("backup", "4 hours")], told: "x-" },
  { when: "another fault takes its place", runs: [failing("disk"), failing("backup")], told: "xx" },
  { when: "a second job fails", runs: [jobs("a"), jobs("a", "b"), jobs("b", "a")], told: "xx-" },
  { when: "a faulty laptop leaves and returns", runs: [failing("disk"), away, failing("disk"), well], told: "x--x" },
  { when: "the command cannot run", runs: [well, undefined, undefined, well], told: "-x-x" },
  {
    when: "a drifted value, then key, differs",
    runs: [drifted("a", 1), drifted("a", 2), drifted("b", 2)],
    told: "x-x",
  },
])("notifies $told when $when", ({ runs, told }) => {
  const { run } = watcher();
  expect(runs.map((host) => (run(host) ? "x" : "-")).join("")).toBe(told);
});

test("a notification that failed is sent again, even if the fault has gone by then", () => {
  const { run } = watcher();
  expect([run(failing("disk"), { exit: 7 }), run.faults]).toEqual([true, [expect.stringContaining("exited with 7")]]);
  expect([run(failing("disk"), { exit: 7 }), run(well), run(well)]).toEqual([true, true, false]);
});

test("runs on other hosts do not pass for a recovery", () => {
  const { run } = watcher();
  const other = { selection: "--stack macs" };
  expect([run(failing("disk")), run(hostOf("mac"), other), run(failing("disk"))]).toEqual([true, false, false]);
});

test.each(["hosts: {}\n", '{ "version": 2, "runs": {} }'])(
  "a file that holds %j is left alone, and no problem is missed",
  (text) => {
    const { run, state } = watcher();
    writeFileSync(state, text);
    expect([run(well), run(failing("disk")), run(failing("disk"))]).toEqual([false, true, true]);
    expect([readFileSync(state, "utf8"), run.faults]).toEqual([text, [expect.stringContaining("left alone")]]);
  },
);

test("a pipe in the file's place is not waited for", () => {
  const { run, state } = watcher();
  execFileSync("mkfifo", [state]);
  expect([run(failing("disk")), run.faults.length]).toEqual([true, 1]);
});

test("the manual's Slack script posts a change once it gets through, and text stays text", async () => {
  const posts = [];
  const slack = createServer(async (request, response) => {
    posts.push(await json(request));
    response.writeHead(posts.length === 1 ? 500 : 200).end();
  });
  await once(slack.listen(0, "127.0.0.1"), "listening");
  const project = new Project({ SLACK_WEBHOOK_URL: `http://127.0.0.1:${slack.address().port}/services/T/B/secret` });
  onTestFinished(() => (slack.close(), project.remove()));
  project.write("slack.mjs", /```js\n([^]*?)```/.exec(readFileSync(join(checkout, "docs/alerts.md"), "utf8"))[1]);
  project.write("inventory/fleet.yaml", "<!channel>: 1\n");

  const drift = () => project.fleet("drift", "--notify", "node slack.mjs", "--notify-on-change", "kept/notified.json");
  expect((await drift()).stderr).toContain("Slack answered 500");
  await drift();
  await drift();
  expect(posts).toHaveLength(2);
  expect(posts[1].text).toMatch(/^hermes-fleet drift: something needs attention\n[^<]*&lt;!channel&gt;/);
  expect((await project.fleet("status", "--notify-on-change", "file")).stderr).toContain("needs --notify");
});
