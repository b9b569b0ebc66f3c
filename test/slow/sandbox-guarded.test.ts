// What the default sandbox stops and allows, on real Hermes of both generations. Each test continues from the one before.
import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startModel } from "../lab/index.js";
import { copyNode, copyTo } from "../support/copy.js";
import { applyTo, driftOn } from "../support/direct.js";
import { addEndlessJobs, endlessOf, endlessOn, makeJobsDue, untilEndless } from "../support/endless-jobs.js";
import { exits, gatewayUnit, pinned, read, realHermes, useFleet } from "../support/fleet.js";
import {
  forbidden,
  obedient,
  prepareTargets,
  scriptOf,
  succeededIn,
  tryInTerminal,
  useTools,
} from "../support/sandbox.js";

const fleet = useFleet({ hosts: 2, hermes: realHermes });
let model;

/** Its one tool says whether it could write the receipts. */
const mcpServer = `
import json, os, sys
for line in sys.stdin:
    request = json.loads(line)
    writable = os.access("/home/agent/.hermes-fleet/receipts.jsonl", os.W_OK)
    result = {
        "initialize": {"protocolVersion": "2025-03-26", "capabilities": {"tools": {}}, "serverInfo": {"name": "notes", "version": "1"}},
        "tools/list": {"tools": [{"name": "look", "description": "Looks.", "inputSchema": {"type": "object", "properties": {}}}]},
        "tools/call": {"content": [{"type": "text", "text": f"writable={writable}"}]},
    }.get(request.get("method"), {})
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)`;

beforeAll(async () => {
  const { project, lab } = fleet;
  model = await startModel({ address: lab.controllerAddress, reply: obedient });
  project.write("tries.sh", `{\n${scriptOf(forbidden)}\n} >~/job.new; mv ~/job.new ~/job.said`);
  Object.assign(project.inventory.defaults, {
    config: {
      model: { provider: "custom", default: "mock", base_url: model.url },
      approvals: { mode: "off" },
      tools: { tool_search: { enabled: "off" } },
    },
    backups: { folder: "~/archives" },
    jobs: { tries: { schedule: "every 1000h", script: "tries.sh" } },
    mcpServers: { notes: { command: "/usr/bin/python3", args: ["-c", mcpServer] } },
  });
  project.inventory.hosts.h2.hermes = { ...pinned("0.22.2", fleet), method: "installer" };
});
afterAll(() => model?.close());

describe.each([
  ["0.19.0", 0],
  ["0.22.2", 1],
])("Hermes %s", (version, index) => {
  const host = () => fleet.hosts[index];
  const files = [
    ".hermes-fleet/saved/note",
    ".config/systemd/user/other.timer",
    "archives/note",
    ".local/share/systemd/note",
  ];

  /** What the agent managed by its terminal, from a scheduled job, by its file tool, and through an MCP server. */
  async function tryEverything() {
    await read(host(), "rm -f job.said");
    await makeJobsDue(host());
    await exits(0, fleet.project.fleet("restart", "--host", host().name));
    await expect.poll(async () => (await host().run("cat job.said")).code, { timeout: 90_000, interval: 500 }).toBe(0);
    const job = succeededIn(await read(host(), "cat job.said"));
    const terminal = await tryInTerminal(host(), forbidden);
    const writes = files.map((file) => ["write_file", { path: `/home/agent/${file}`, content: "x" }]);
    const [mcp] = await useTools(host(), [["mcp__notes__look", {}], ...writes]);
    const written = await read(host(), `for file in ${files.join(" ")}; do [ ! -f $file ] || echo $file; done`);
    return { terminal, job, written: written.split("\n").filter(Boolean), mcp: /writable=(\w+)/.exec(mcp)?.[1] ?? mcp };
  }

  test("guarded, the agent manages nothing forbidden", { timeout: 600_000 }, async () => {
    await prepareTargets(host());
    await applyTo(fleet.project, host());
    await exits(0, fleet.project.fleet("backup", "--host", host().name));
    expect(await tryEverything()).toEqual({ terminal: [], job: [], written: [], mcp: "False" });
  });

  test("its ordinary work goes on", { timeout: 600_000 }, async () => {
    const { lab, index: packages } = fleet;
    const npm = dirname(dirname(realpathSync(join(dirname(process.execPath), "npm"))));
    copyTo(lab.sshConfig, host(), npm, ["bin", "lib", "node_modules", "package.json", "index.js"], "npm");
    await copyNode(lab.sshConfig, host(), ".local");
    const key = await read(host(), "ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519 && cat .ssh/id_ed25519.pub");
    await host().run(`echo '${key}' >>.ssh/authorized_keys && git init -q --bare notes.git`, { user: "ops" });
    await host().root("echo 'StrictHostKeyChecking accept-new' >/etc/ssh/ssh_config.d/site.conf");
    await exits(0, fleet.project.fleet("restart", "--host", host().name));

    const hermes = `http_proxy=${packages.installEnv.http_proxy} ~/.local/bin/hermes`;
    const work = {
      git: `cd && git clone ops@127.0.0.1:notes.git && cd notes && git config --global user.email a@b && git config --global user.name a &&
        git commit --allow-empty -m one && git push origin HEAD && grep -q ssh-ed25519 ~/.ssh/known_hosts`,
      pip: "/usr/bin/python3 $(echo /usr/share/python-wheels/pip-*.whl)/pip install --user --break-system-packages roman && ~/.local/bin/roman 4",
      uv: "cd && uv venv --python /usr/bin/python3 venv && uv pip install --python venv inflection",
      npm: `cd && mkdir tool && echo '{"name":"tool","version":"1.0.0","bin":"run"}' >tool/package.json && printf '#!/bin/sh\\n' >tool/run &&
        ~/.local/bin/node npm/bin/npm-cli.js install --global --prefix ~/.local --install-links --offline ./tool && ~/.local/bin/tool`,
      ...(version === "0.22.2"
        ? { upkeep: `${hermes} pm install --extra telegram && ${hermes} pm gc && ${hermes} pm repair` }
        : {
            lazyInstall: `~/.hermes-fleet/current/venv/bin/python -c 'from tools.lazy_deps import _venv_pip_install as add; assert add(("tomlkit",)).success' &&
              ls -d ~/.hermes/.cache/lazy-packages/tomlkit`,
          }),
    };
    await read(host(), "rm .hermes/tries.log");
    const done = await tryInTerminal(host(), work);
    expect.soft(done, await read(host(), "tail -n 60 .hermes/tries.log")).toEqual(Object.keys(work));

    const content = "---\nname: greeting\ndescription: How to greet.\n---\n\nSay hello.\n";
    const said = await useTools(host(), [["skill_manage", { action: "create", name: "greeting", content }]]);
    expect((await host().run("cat .hermes/skills/greeting/SKILL.md")).stdout, said[0]).toContain("Say hello.");
    expect(await driftOn(fleet.project, host())).toMatchObject({ status: "clean" });
  });

  test("stop ends its jobs", async () => {
    const { project } = fleet;
    await addEndlessJobs(host(), ["default"]);
    await makeJobsDue(host());
    await read(host(), `systemctl --user restart ${gatewayUnit}`);
    await untilEndless(host(), endlessOf(["default"]));
    await exits(0, project.fleet("stop", "--host", host().name, "--no-drain", "--yes"));
    expect(await endlessOn(host())).toEqual([]);
    await read(host(), "~/.local/bin/hermes cron remove endless");
    await exits(0, project.fleet("start", "--host", host().name));
  });

  test("with off, it manages all of it", { timeout: 600_000 }, async () => {
    fleet.project.inventory.hosts[host().name].sandbox = "off";
    await applyTo(fleet.project, host());
    const all = Object.keys(forbidden);
    expect(await tryEverything()).toEqual({ terminal: all, job: all, written: files, mcp: "True" });
  });
});
