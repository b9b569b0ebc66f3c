// The proof at apply, and `ask`, on both generations of real Hermes. Each test of a generation continues the last.
import { beforeAll, describe, expect, test } from "vitest";
import { applyTo, driftOn, refusalOf } from "../support/direct.js";
import { exits, pmHermes, read, realHermes, receiptsOf, runOf, useFleet } from "../support/fleet.js";

const [goodKey, deadKey] = ["good-marker-2c71e09b", "dead-marker-8f3a54d6"];
const notesServer = `
import json, sys
results = {
    "initialize": {"protocolVersion": "2025-03-26", "capabilities": {"tools": {}}, "serverInfo": {"name": "notes", "version": "1"}},
    "tools/list": {"tools": [{"name": "note", "description": "Takes a note.", "inputSchema": {"type": "object"}}]},
}
for line in sys.stdin:
    call = json.loads(line)
    if "id" in call:
        outcome = {"result": results[call["method"]]} if call["method"] in results else {"error": {"code": -32601, "message": "no"}}
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], **outcome}), flush=True)
`;

describe.each([realHermes, pmHermes])("Hermes $version", (hermes) => {
  const fleet = useFleet({ hermes });
  const declare = (keys: object) => void (fleet.project.inventory.hosts.h1 = { ssh: "h1", ...keys });
  const onHost = (script: string) => read(fleet.hosts[0], script);
  const refusal = () => refusalOf(fleet.project, fleet.hosts[0]);
  const ask = (...words: string[]) => fleet.project.json("ask", ...words);
  const sessionsIn = (folder: string) =>
    onHost(
      `python3 -c 'import sqlite3; print(*sqlite3.connect("${folder}/state.db").execute("select id from sessions"))'`,
    );

  /** A process reads each secret's file only once, so each key has a file of its own. */
  function useKey(key: string) {
    const file = key === goodKey ? "good-key" : "dead-key";
    fleet.project.write(file, key);
    fleet.project.inventory.defaults.env.NVIDIA_API_KEY = { secret: { file } };
    fleet.project.declare();
  }

  /** Adds what the model was asked meanwhile. */
  async function apply() {
    fleet.model.requests.length = 0;
    return { ...(await applyTo(fleet.project, fleet.hosts[0])), requests: [...fleet.model.requests] };
  }

  const coder = { config: { model: { default: "coder" } }, inheritEnv: ["NVIDIA_API_KEY"] };

  beforeAll(() => {
    const { defaults } = fleet.project.inventory;
    // A provider whose key is a variable, which Hermes also keeps in its pool of credentials.
    defaults.config.model.provider = "nvidia";
    defaults.config.agent = { api_max_retries: 1 };
    fleet.model.rejectKey = (key) => key !== goodKey;
  });

  test("a first key that the model rejects is rolled back, and leaves nothing running and no secret", async () => {
    useKey(deadKey);
    declare({});
    fleet.project.declare();
    const { notes } = await driftOn(fleet.project, fleet.hosts[0]);
    expect(notes).toContain("an apply tests profile default with one real turn (first apply)");
    expect(await refusal()).toMatch(/profile default did not answer: .*401[^]*The change was rolled back\./);
    expect(await onHost("pgrep -fc '[g]ateway run' || true")).toBe("0");
    expect(await onHost("find .config/systemd/user .hermes-fleet/manifests ! -type d 2>/dev/null || true")).toBe("");
    expect(await onHost(`grep -rlsF ${deadKey} .hermes --exclude-dir=cache || true`)).toBe("");
  }, 600_000);

  test("a good key costs one request through the gateway, which leaves no session", async () => {
    useKey(goodKey);
    const { requests, unproved } = await apply();
    expect(unproved).toBeUndefined();
    // Only the gateway's turns have tools.
    expect(requests).toMatchObject([{ key: goodKey, tools: expect.arrayContaining(["terminal"]) }]);
    expect(await sessionsIn(".hermes")).toBe("");
  }, 600_000);

  test("a base_url that leads nowhere is rolled back, and the agent still answers", async () => {
    declare({ config: { model: { base_url: "http://127.0.0.1:9/v1" } } });
    expect(await refusal()).toMatch(/profile default did not answer: [^]*correct its address[^]*serves again/);
    expect(await sessionsIn(".hermes")).toBe("");
    expect((await exits(0, ask("h1", "still there?"))).json).toMatchObject({
      via: "gateway",
      text: "mock heard: still there?",
    });
  });

  test("an MCP server whose command is missing is rolled back, and one that starts costs no tokens", async () => {
    declare({ mcpServers: { notes: { command: "/usr/bin/no-such-server" } } });
    expect(await refusal()).toMatch(/MCP server notes did not start as .*no-such-server[^]*serves again/);

    await onHost(
      `mkdir -p .local/bin && cat >.local/bin/notes <<'END'\n#!/usr/bin/python3${notesServer}END\nchmod +x .local/bin/notes`,
    );
    // The first server may add the MCP client to the release, which takes a turn.
    declare({ mcpServers: { notes: { command: "notes" } } });
    await apply();
    declare({ mcpServers: { notes: { command: "notes" }, more: { command: "notes" } } });
    const { requests, restarts, unproved } = await apply();
    expect({ requests, restarts, unproved }).toEqual({ requests: [], restarts: [expect.any(String)] });
  });

  test("a new profile that inherited the model and not its key is named by check, and rolled back", async () => {
    declare({ profiles: { coder: { ...coder, inheritEnv: [] } } });
    fleet.project.declare();
    expect((await exits(0, fleet.project.fleet("check"))).stdout).toMatch(
      /profile coder .*no credential.*NVIDIA_API_KEY/,
    );
    expect(await refusal()).toMatch(/profile coder did not answer: [^]*inheritEnv[^]*rolled back/);

    declare({ profiles: { coder, later: { config: { model: { provider: "nous" } } } } });
    const { requests, unproved } = await apply();
    expect(requests.find(({ model }) => model === "coder").tools).toContain("terminal");
    expect(unproved).toMatchObject([{ profile: "later", state: "awaiting-login" }]);
    expect((await exits(0, fleet.project.fleet("ask", "h1/coder", "hello"))).stdout).toBe("coder heard: hello\n");
  });

  test("an outage or a rate limit does not undo a change of layout, and the receipt says unproved", async () => {
    fleet.model.failWith = ({ model }) => (model === "coder" ? 429 : 503);
    declare({ profiles: { coder: { ...coder, standalone: true } } });
    const { notes, unproved } = await apply().finally(() => (fleet.model.failWith = () => undefined));
    expect(unproved).toMatchObject([
      { profile: "default", state: "unproved" },
      { profile: "coder", state: "unproved", reason: expect.stringContaining("429") },
    ]);
    expect(notes).toContainEqual(expect.stringMatching(/^profile coder is unproved: /));
    expect((await receiptsOf(fleet.hosts[0])).at(-1)).toMatchObject({ outcome: "confirmed", unproved });
  });

  test("with no API server, the proof has no tools or memory, and ask keeps its text out of every argument", async () => {
    const { model } = fleet;
    const folder = ".hermes/profiles/plain";
    await onHost(`mkdir -p ${folder}/memories && echo 'the blue pot' >${folder}/memories/MEMORY.md`);
    declare({ profiles: { plain: { ...coder, standalone: true } } });
    const { requests } = await apply();
    expect.soft(requests).toMatchObject([{ model: "coder", tools: [] }]);
    expect.soft(JSON.stringify(requests)).not.toContain("blue pot");
    expect.soft(await sessionsIn(folder)).toBe("");

    const text = `--a "private" question: it's $HOME \\ café 🙂\nline two`;
    const { arrived, release } = model.hold();
    const answer = fleet.project.fleet("ask", "--json", "--", "h1/plain", text);
    await Promise.race([arrived, answer]);
    const processes = await onHost("ps -eww -o args").finally(release);
    expect(processes).not.toContain("question");
    expect(JSON.parse((await exits(0, answer)).stdout)).toMatchObject({ via: "command", text: `coder heard: ${text}` });
    expect(await onHost(`ls -A ${folder}`)).not.toContain(".turn.");
  });

  test("a fallback's answer does not prove a dead key", async () => {
    const spare = { provider: "custom", model: "spare", base_url: fleet.model.url, api_key: goodKey };
    declare({ config: { fallback_providers: [spare] } });
    useKey(deadKey);
    expect(await refusal()).toMatch(/the fallback spare answered in its model's place: .*401[^]*serves again/);
    useKey(goodKey);
    expect((await exits(0, ask("h1", "and now?"))).json.text).toBe("mock heard: and now?");
  });

  test("ask refuses a stopped agent, and starts nothing", async () => {
    await exits(0, fleet.project.fleet("stop", "--no-drain", "--reason", "it loops"));
    expect((await exits(1, ask("h1", "hello"))).json.error.message).toMatch(/held: stopped .*it loops/);
    expect(await runOf(fleet.hosts[0])).toBe("");
    expect(fleet.project.transcript).not.toContain("-marker-");
  });
});
