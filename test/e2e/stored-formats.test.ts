// What an earlier build stored must open whole. The recordings are never edited: a new format gets a new folder.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { hostRecords, projectFrom } from "../fixtures/recording.js";
import { startLab } from "../lab/index.js";
import { applyTo } from "../support/direct.js";
import { exits, read } from "../support/fleet.js";
import { checkout, stateFile } from "../support/project.js";

const fixtures = join(checkout, "test/fixtures");

test.each(readdirSync(fixtures).filter((name) => name.startsWith("format-")))(
  "the state, manifest, receipts, hold, rollback record and backup of %s still work",
  async (name) => {
    const folder = join(fixtures, name);
    const recorded = (file: string) => readFileSync(join(folder, file), "utf8");
    const lab = await startLab({ hosts: 1 });
    onTestFinished(() => lab.stop());
    const [host] = lab.hosts;
    const project = projectFrom(folder, lab);
    onTestFinished(() => project.remove());
    const config = () => read(host, "cat .hermes/config.yaml");

    vi.stubEnv("API_KEY", project.env.API_KEY);
    await applyTo(project, host);
    for (const file of hostRecords)
      await read(host, `cat >.hermes-fleet/${file} <<'END'\n${recorded(`host/${file}`)}END`);
    project.write(stateFile, recorded("state.json"));
    project.write("state/.pulumi/meta.yaml", "version: 1\n");

    const history = await exits(0, project.json("history"));
    expect(history.json.runs.map(({ action, outcome, by }) => [action, outcome, by])).toEqual(
      ["apply", "apply", "stop"].map((action) => [action, "confirmed", "operator@controller"]),
    );
    expect((await project.json("status")).hosts.h1.problem).toContain("recorded hold");

    await exits(0, project.fleet("start"));
    await exits(0, project.fleet("rollback"));
    expect(await config()).toContain("earlier-model");
    await exits(0, project.fleet("start"));

    // Only the manifest knows that the dropped key was ours, and only the state knows the owner's token.
    delete project.inventory.hosts.h1.config.approvals;
    project.declare();
    await exits(0, project.pulumi("up", "--yes", "--skip-preview", "--stack", "linux"));
    expect(await config()).toContain("later-model");
    expect(await config()).not.toContain("smart");
    const { owner } = JSON.parse(await read(host, "cat .hermes-fleet/manifests/hermes.json"));
    expect(owner).toEqual(JSON.parse(recorded("host/manifests/hermes.json")).owner);

    await exits(0, project.fleet("restore", join(folder, "backup.zip"), "--host", "h1", "--yes"));
    expect(await read(host, "cat .hermes/memories/MEMORY.md")).toBe("recorded memory");
  },
);
