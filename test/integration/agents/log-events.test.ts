// Hermes's log lines, through the real awk program, to a verdict. Those marked "seen" are as 0.19.0 or 0.22.2 wrote them
// in the lab. The others are put together from the formats in their source.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { logFunctions, parseLog, readLog } from "../../../components/agents/host/log-events.js";
import { judgeMcpServer } from "../../../components/agents/host/mcp-health.js";
import { judgeModel, turnsOfSharer } from "../../../components/agents/host/model-health.js";
import { ofModel } from "../../../components/agents/host/past-changes.js";
import { hostScript } from "../../../src/converge/scripts.js";

const start = Date.parse("2026-12-31T09:47:00Z") / 1000;
const iso = (seconds: number) => new Date((start + seconds) * 1000).toISOString();
const loop = (level: string, text: string, session = "api-26bf") =>
  `${level} [${session}] agent.conversation_loop: ${text}`;
const mcp = (level: string, text: string) => `${level} tools.mcp_tool: ${text}`;
const ours = (profile: string) => `hermes-fleet-probe-89606b16-4d0e-46e4-b746-25a4bdfa3287-${profile}`;

// Seen.
const answered = (model = "mock", session?: string) =>
  loop("INFO", `API call #1: model=${model} provider=custom in=1 out=1 total=2 latency=0.1s`, session);
const refused = (code: number, session?: string) =>
  loop("ERROR", `Non-retryable client error: Error code: ${code} - {'error': {'message': 'my diary'}}`, session);
const attempt = loop(
  "WARNING",
  "API call failed (attempt 1/3, not retryable) error_type=AuthenticationError thread=asyncio_0:1397 provider=custom base_url=http://x/v1 model=mock summary=HTTP 401: my diary",
);
const connected = mcp("INFO", "MCP server 'my notes' (stdio): registered 1 tool(s): mcp__notes__look");
const unconnected = mcp("WARNING", "Failed to connect to MCP server 'my notes' (command=lab-mcp): Connection closed");
// From the source.
const gaveUp = (summary: string) =>
  loop("ERROR", `API call failed after 3 retries. ${summary} | provider=custom model=mock msgs=2 tokens=~9`);
const retrying = mcp(
  "INFO",
  "MCP server 'my notes': attempting revival after initial connection failures (self-probe or explicit reconnect request)",
);
const lost = mcp(
  "WARNING",
  "MCP server 'my notes' failed after 5 reconnection attempts, parking; will self-probe every 300s until it recovers: x",
);
const revived = mcp(
  "WARNING",
  "MCP server 'my notes': revived — session healthy again after parking (state: parked → connected)",
);
const noise = "INFO gateway.run: Nothing of note";

/** The lines are a second apart, after one that opens the log, and stamped five and a half hours east of UTC. */
function outputFor(lines: string[], files: string[] = []): string {
  const home = mkdtempSync(join(tmpdir(), "log-events-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const stamped = [noise, ...lines].map(
    (line, index) =>
      `${iso(index + 19_800)
        .replace("T", " ")
        .replace(".000Z", ",000")} ${line}\n`,
  );
  const contents = {
    "logs/agent.log": stamped.join(""),
    "logs/errors.log": stamped.filter((line) => !line.includes(" INFO ")).join(""),
    ...Object.fromEntries(files.map((file) => [file, ""])),
  };
  for (const [name, text] of Object.entries(contents)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), text);
    utimesSync(join(home, name), 0, start + lines.length);
  }
  const system = hostScript(process.platform === "darwin" ? "host/darwin" : "host/linux");
  const input = [system, logFunctions(), readLog(home, [home, `${home}/profiles/coder`])].join("\n");
  return execFileSync("sh", { input, encoding: "utf8" });
}

const newKey = [{ kind: "keys", item: "/h/.env", key: "OPENAI_API_KEY" }];
const run = (outcome: string, from: number, to: number, changes = newKey, more = {}) => [
  { outcome, at: iso(from), endedAt: iso(to), changes, ...more },
];

function verdictOf(turns, { completeSince }, { runs = [], later = 10 }) {
  const evidence = {
    turns,
    completeSince,
    now: start + later,
    runs: () => runs,
    ofItsModel: ofModel("/h", ["OPENAI_API_KEY"]),
  };
  return judgeModel(evidence)
    .map(({ level, text }) => `${level}: ${text}`)
    .join();
}

test.each([
  { when: "it has taken no turn", lines: [], then: /^$/ },
  {
    when: "its key was revoked",
    lines: [answered(), attempt, refused(401)],
    then: /^failing: .* 7 s ago: .*rejected its key \(HTTP 401\)$/,
  },
  { when: "its key was revoked days ago", lines: [refused(401)], later: 3e5, then: /^failing: .*3 days ago/ },
  { when: "it has answered since", lines: [refused(401), answered()], then: /^$/ },
  { when: "one attempt failed, and the turn goes on", lines: [attempt], then: /^$/ },
  {
    when: "only the attempt has the status",
    lines: [attempt, loop("ERROR", "Non-retryable client error: no")],
    then: /^failing.*401/,
  },
  { when: "its address leads nowhere", lines: [gaveUp("Connection error.")], then: /^failing.*gave no answer/ },
  { when: "it was rate-limited just now", lines: [gaveUp("HTTP 429: my diary")], then: /^failing.*limits its rate/ },
  {
    when: "an outage was hours ago",
    lines: [gaveUp("HTTP 529: busy")],
    later: 9000,
    then: /^unknown.*taken none since/,
  },
  { when: "one request was refused", lines: [refused(400), answered(), refused(400)], then: /^warning/ },
  { when: "every request is refused", lines: [refused(400), refused(400)], then: /^failing.*400/ },
  {
    when: "0.19 finds no credential",
    lines: [
      "WARNING gateway.run: Primary provider auth failed: no key — trying fallback",
      "ERROR gateway.platforms.api_server: Error running agent for chat completions: no key",
    ],
    then: /^failing.*no usable credential/,
  },
  {
    when: "0.22 finds none",
    lines: ["WARNING gateway.run: Model resolution failed for session s: no key"],
    then: /^failing.*no usable credential/,
  },
  {
    when: "a user quotes an error",
    lines: [`INFO agent.turn_context: conversation turn: msg='my diary: ${refused(401)}'`],
    then: /^$/,
  },
  {
    when: "the log is too long to tell",
    lines: [refused(401), ...Array(6000).fill(noise)],
    later: 7000,
    then: /^unknown.*log does not show/,
  },
  { when: "an apply has replaced the key", lines: [refused(401)], runs: run("confirmed", 3, 5), then: /^$/ },
  { when: "the key was replaced before that", lines: [refused(401)], runs: run("confirmed", -9, -5), then: /^failing/ },
  {
    when: "an apply changed something else",
    lines: [refused(401)],
    runs: run("confirmed", 3, 5, [{ ...newKey[0], key: "SEARCH_API_KEY" }]),
    then: /^failing/,
  },
  {
    when: "an apply's own proof met an outage",
    lines: [gaveUp("HTTP 503")],
    runs: run("confirmed", 0, 5, newKey, { unproved: [{}] }),
    then: /^failing/,
  },
  {
    when: "a bad key was rolled back",
    lines: [answered(), refused(401)],
    runs: run("rolled back", 1.5, 5),
    then: /^$/,
  },
  {
    when: "it was rolled back to a bad key",
    lines: [refused(401), noise, refused(403)],
    runs: run("rolled back", 2, 5),
    then: /^failing.*401/,
  },
])("an agent's model when $when", ({ lines, then, ...more }) => {
  const output = outputFor(lines);
  expect(output).not.toContain("diary");
  const log = parseLog(output);
  expect(verdictOf(log.events, log, more)).toMatch(then);
});

const dumped = ["profiles/coder/sessions/request_dump_api-26bf_20261231_151701_123456.json"];

test.each([
  { when: "Hermes saved the request in one's folder", lines: [refused(401)], files: dumped, then: ["", "failing"] },
  {
    when: "the other's model has answered since",
    lines: [refused(401), answered()],
    files: dumped,
    model: "own",
    then: ["", "failing"],
  },
  { when: "its own model has", lines: [refused(401), answered("own")], files: dumped, model: "own", then: ["", ""] },
  { when: "the model of both has", lines: [refused(401), answered()], files: dumped, then: ["", "unknown"] },
  {
    when: "each was probed since",
    lines: [refused(401), answered(), answered("mock", ours("coder")), answered("mock", ours("default"))],
    files: dumped,
    then: ["", ""],
  },
  {
    when: "a probe of one failed",
    lines: [refused(401, ours("coder")), answered("mock", ours("default"))],
    then: ["", "failing"],
  },
  { when: "nothing says whose turn failed", lines: [refused(401)], then: ["failing", ""] },
])("two profiles that share a log, when $when", ({ lines, files, model = "mock", then }) => {
  const log = parseLog(outputFor(lines, files));
  const models = new Map(Object.entries({ default: "mock", coder: model }));
  const levels = [...models.keys()].map(
    (profile) => verdictOf(turnsOfSharer(log.events, profile, models), log, {}).split(":")[0],
  );
  expect(levels).toEqual(then);
});

test.each([
  { when: "it connected", lines: [connected], then: ["ok"] },
  { when: "nothing was logged", lines: [], then: ["unknown"] },
  { when: "it did not start", lines: [unconnected], then: ["failed", "failing"] },
  { when: "it was added on the host", lines: [unconnected], declared: false, then: ["failed", "warning"] },
  { when: "that was an earlier gateway", lines: [unconnected], started: 5, then: ["unknown"] },
  { when: "only a command beside the gateway could not start it", lines: [connected, unconnected], then: ["ok"] },
  { when: "it was lost", lines: [connected, lost], then: ["failed", "failing"] },
  { when: "0.22 has revived it", lines: [unconnected, revived], then: ["ok"] },
  { when: "0.19 is trying again", lines: [unconnected, retrying], then: ["failed", "failing"] },
  { when: "0.19 tried again, and logged no failure", lines: [unconnected, retrying], later: 400, then: ["ok"] },
  {
    when: "it runs, but its command is gone",
    lines: [connected],
    missingCommand: "/bin/notes",
    then: ["failed", "failing"],
  },
])("an MCP server when $when", ({ lines, declared = true, missingCommand, started = 0, later = 10, then }) => {
  const times = { startedAt: start + started, now: start + later };
  const [{ state }, concerns] = judgeMcpServer(
    { name: "my notes", declared, missingCommand },
    parseLog(outputFor(lines)),
    times,
  );
  expect([state, ...concerns.map(({ level }) => level)]).toEqual(then);
});
