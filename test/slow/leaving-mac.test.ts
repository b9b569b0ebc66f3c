import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { applyTo } from "../support/direct.js";
import { apiKey, exits, read } from "../support/fleet.js";
import { jobsOf, useMacs } from "../support/mac.js";

const fleet = useMacs();

test("a retired Mac loses our keychain, jobs and secrets, and gets its power settings back", async () => {
  const { project } = fleet;
  const [mac] = fleet.macs;
  const holders = () => read(mac, `grep -rlsF -D skip ${apiKey} ~/ || true`);
  const power = await read(mac, "pmset -g custom");
  Object.assign(project.inventory.hosts.m1, { signing: true, pmset: { sleep: 0 } });
  await applyTo(project, mac);
  await read(mac, "cp ~/.hermes/.env ~/.hermes/.env.bak; cat ~/.hermes/.env >>~/.hermes-fleet/logs/old.log");
  expect(await read(mac, "pmset -g custom")).not.toBe(power);
  expect(await holders()).toContain("old.log");

  const { m1 } = (await exits(0, project.json("retire", "m1", "--yes", "--to", "copies"))).hosts;
  expect(m1.done).toEqual(expect.arrayContaining(["restored the power settings", "removed our keychain"]));
  expect(readFileSync(m1.fetchedTo).includes("config.yaml")).toBe(true);
  expect(await read(mac, "pmset -g custom")).toBe(power);
  expect(await read(mac, "security list-keychains -d user; ls ~/Library/Keychains")).not.toContain("hermes-fleet");
  expect(await jobsOf(mac)).toEqual([]);
  expect(await holders()).toBe("");

  await exits(0, project.fleet("retire", "m1", "--erase", "--yes", "--to", "copies"));
  expect(await read(mac, "ls -A ~/.hermes 2>/dev/null; ls ~/.hermes-fleet")).toBe("hold.json\nreceipts.jsonl");
  expect(mac.dialogs()).toEqual([]);
});
