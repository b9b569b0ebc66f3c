// A host that the released hermes-fleet applied is taken over by this one. It needs the repository's history.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ask } from "../lab/index.js";
import { apiKey, exits, read, realHermes, receiptsOf, runOf, useFleet } from "../support/fleet.js";
import { checkout } from "../support/project.js";

const released = "7db7f34";
const fleet = useFleet({ hermes: realHermes });

function buildReleased() {
  const folder = mkdtempSync(join(tmpdir(), "fleet-released-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const build = `git -C "$1" archive ${released} | tar -x && ln -s "$1/node_modules" . && npx tsc --noCheck && node scripts/bundle/index.js`;
  execFileSync("sh", ["-c", build, "sh", checkout], { cwd: folder });
  return folder;
}

function install(build: string) {
  const link = join(fleet.project.root, "node_modules/hermes-fleet");
  rmSync(link);
  symlinkSync(build, link);
}

test("it is guarded after one announced restart, spends no tokens, keeps its data and answers", async () => {
  const { project, hosts, model } = fleet;
  const [host] = hosts;
  const { defaults } = project.inventory;
  delete defaults.rollout;
  defaults.config.approvals = { mode: "manual" };
  Object.assign(defaults, { backups: { schedule: "03:00" }, profiles: { coder: {} } });
  project.declare();

  const earlier = buildReleased();
  install(earlier);
  for (const command of [["up", "--yes"], ["backup"]]) {
    await exits(0, project.start(join(earlier, "bin/hermes-fleet.js"), command).finished);
  }
  await ask(host, { key: apiKey, text: "before the upgrade" });
  await read(host, "echo kept >.hermes/memories/MEMORY.md");
  const data = `cat .hermes/memories/MEMORY.md; sha256sum .hermes-fleet/backups/*.zip
    python3 -c 'import sqlite3; print(*sqlite3.connect(".hermes/state.db").execute("SELECT content FROM messages"))'`;
  const [before, run, receipts, turns] = [
    await read(host, data),
    await runOf(host),
    await receiptsOf(host),
    model.requests.length,
  ];
  expect(before).toContain("before the upgrade");

  install(checkout);
  const { stdout } = await exits(0, project.fleet("preview"));
  expect(stdout).toContain("agents here are now guarded");
  expect(stdout).toMatch(/will restart .*hermes-fleet-gateway/);
  await exits(0, project.fleet("up", "--yes"));

  expect(await runOf(host)).not.toBe(run);
  expect(await read(host, "grep -c '\"gateway.start\"' .hermes/logs/gateway-exit-diag.log")).toBe("2");
  expect(model.requests).toHaveLength(turns);
  expect(await read(host, data)).toBe(before);
  expect((await receiptsOf(host)).slice(0, receipts.length)).toEqual(receipts);
  await exits(0, project.fleet("drift"));
  await exits(0, project.fleet("status"));
  expect((await exits(0, project.fleet("audit"))).stdout).toContain("sandbox guarded, in force");
  expect((await exits(0, project.fleet("ask", "h1", "after"))).stdout).toContain("heard: after");
}, 600_000);
