// The operator's own installers: first the command's part, in this process, and then through the real engine.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { carryOut } from "../../src/pulumi/installer/command.js";
import { answer } from "../../src/pulumi/installer/check.js";
import { splitTarget } from "../../src/pulumi/provider/inputs.js";
import { ConnectionPool } from "../../src/ssh/pool.js";
import { awkwardArgument, everyAwkwardPiece } from "../support/awkward.js";
import { driftOn, roundTripsOfDrift, targetNamed } from "../support/direct.js";
import { exits, read } from "../support/fleet.js";
import { noting, runsOn, withCommandPlugin } from "../support/installers.js";
import { useMacs } from "../support/mac.js";

const secret = "licence-marker-4b8e2a61";
const fleet = useMacs({ linux: 1, env: { ...withCommandPlugin, LICENCE: secret } });

describe.each(["linux", "mac"])("on %s", (system) => {
  const host = () => (system === "linux" ? fleet.hosts[0] : fleet.macs[0]);
  const spec = () => fleet.project.inventory.hosts[host().name];
  const states = {};

  async function connected(work) {
    const pool = new ConnectionPool();
    return work({ root: fleet.project.root, connect: pool.connect }).finally(() => pool.close());
  }

  /** What the program and the plugin do for one installer. It is taken as changed, whatever its inputs. */
  function up(name, installer) {
    spec().installers = { [name]: installer };
    const { host: input, declared } = splitTarget(targetNamed(fleet.project, host().name));
    const { installers } = declared;
    const subject = { host: { ...input, inInventory: true }, declared: { installers }, stack: stackOf() };
    return connected(async (controller) => {
      const job = { format: 1, ...subject, run: (await answer(subject, controller)).run };
      const outcome = await carryOut("update", job, controller, states[name]?.token);
      if (!outcome.fails) states[name] = { job, token: outcome.token };
      return { ...outcome.result, run: job.run };
    });
  }
  const stackOf = () => (system === "linux" ? "linux" : "mac-arm64");
  const down = ({ job, token }) => connected((controller) => carryOut("delete", job, controller, token));
  const drift = async () => (await driftOn(fleet.project, host())).changes.filter(({ kind }) => kind === "installer");

  test("it is created once, updated for a trigger, found damaged, and repaired", async () => {
    const first = await up("tool", noting("tool"));
    expect(await up("tool", noting("tool"))).toMatchObject({ status: "unchanged", run: first.run });
    expect(await drift()).toEqual([]);
    await up("tool", noting("tool", { triggers: [2] }));

    await read(host(), "rm tool");
    expect(await drift()).toMatchObject([{ item: "installer tool", cause: "edited" }]);
    await up("tool", noting("tool", { triggers: [2] }));
    expect(await drift()).toEqual([]);
    expect(await runsOn(host())).toEqual(["create tool", "update tool", "create tool"]);
  });

  test("a failure is told without the secret, which is in no process's arguments, and the next run starts afresh", async () => {
    fleet.project.write("licence", secret);
    const list = system === "linux" ? "cat /proc/[0-9]*/cmdline || true" : "ps -ax -o command=";
    const update = `{ ${list}; } >processes; echo "bad key $KEY"; false; echo went on`;
    const failed = await up("tool", noting("tool", { update, env: { KEY: { secret: { file: "licence" } } } }));
    expect(failed.problem).toMatch(/update script of installer tool failed[^]*bad key \[redacted\]$/);
    const left = await read(host(), "cat processes .hermes-fleet/receipts.jsonl .hermes-fleet/installers/tool/*");
    expect(left).toContain("hermes-fleet-lock");
    expect(left).not.toContain(secret);

    await up("tool", noting("tool", { triggers: [2] }));
    expect(await runsOn(host())).toEqual(["create tool"]);
  });

  test("neither a replaced resource nor an old name deletes it; its removal does, and leaves the rest", async () => {
    const replaced = states.tool;
    delete states.tool;
    await up("tool", noting("tool", { triggers: [2] }));
    await down(replaced);
    await up("renamed", noting("tool"));
    expect((await down(states.tool)).result.notes).toEqual([expect.stringContaining("lives on as renamed")]);
    expect(await runsOn(host())).toEqual(["create tool"]);

    spec().installers = null;
    expect(await drift()).toMatchObject([{ item: "installer renamed", action: "remove" }]);
    await down(states.renamed);
    expect(await runsOn(host())).toEqual(["delete tool"]);
    expect(await read(host(), "ls .hermes-fleet/installers; ls -d tool processes 2>/dev/null; true")).toBe("processes");
    expect(await drift()).toEqual([]);
  });

  test("awkward values arrive unchanged, as root if asked", async () => {
    const values = [everyAwkwardPiece, "", ...fc.sample(awkwardArgument, { seed: 9, numRuns: 40 })];
    const env = Object.fromEntries(values.map((value, index) => [`V${index}`, value]));
    const words = Object.keys(env).map((name) => `"$${name}"`);
    const seen = `${await read(host(), "pwd")}/seen`;
    if (system === "linux") spec().admin = "ops@h1";
    await up("values", { create: `printf '%s\\0' "$(id -u)" ${words.join(" ")} >${seen}`, env, asRoot: true });
    expect((await host().run("cat seen")).stdout.split("\0")).toEqual(["0", ...values, ""]);
    await down(states.values);
  });

  test.each([
    [{ create: "true", check: "false" }, /succeeded, but its check fails/],
    [{ create: "echo stuck; sleep 600", timeout: "2s" }, /Gave up running the create script[^]*stuck/],
  ])("%j fails", async (installer, why) => {
    expect((await up("broken", installer)).problem).toMatch(why);
  });
});

test("through the engine, they run around Hermes, are repaired by up, and are removed", async () => {
  const { project, hosts } = fleet;
  const up = (...flags) => exits(0, project.json("up", "--yes", ...flags));
  const spec = { ...project.inventory.hosts.h1, installers: {} };
  spec.installers.late = noting("late", { env: { KEY: { secret: { env: "LICENCE" } } } });
  spec.installers.early = noting("early", { when: "before" });
  project.declare({ ...project.inventory, hosts: { h1: spec } });
  await up();
  expect(await runsOn(hosts[0])).toEqual(["create early", "create late with Hermes"]);
  expect(project.state()).toContain("LICENCE");
  expect(project.state() + project.transcript).not.toContain(secret);

  await read(hosts[0], "rm early");
  delete spec.installers.late;
  project.declare();
  expect((await up("--host", "h1")).hosts.h1).toMatchObject({
    status: "changed",
    restarts: [],
    changes: [
      { item: "installer early", cause: "edited" },
      { item: "installer late", action: "remove" },
    ],
  });
  expect(await runsOn(hosts[0])).toEqual(["create early with Hermes", "delete late with Hermes"]);
  await exits(0, project.fleet("drift"));
  expect(await roundTripsOfDrift(project, hosts[0])).toBe(1);
});
