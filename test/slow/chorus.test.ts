// Chorus on Linux and on a Mac, against stand-ins for its server and plugins.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { giveChorus, startChorus } from "../lab/stand-ins/chorus/index.js";
import { applyTo, driftOn, refusalOf, roundTripsOfDrift, statusNow, targetNamed } from "../support/direct.js";
import { read } from "../support/fleet.js";
import { gatewayRunOf, useMacs } from "../support/mac.js";

const fleet = useMacs({ linux: 1 });
const keyOf = (name) => `cho_${name}-marker`;
const patiently = { timeout: 60_000, interval: 500 };
let chorus;

beforeAll(async () => {
  chorus = await startChorus(fleet.lab.controllerAddress);
  Object.assign(fleet.project.inventory.defaults, { env: {}, gateway: { drainLimit: "0s" } });
});
afterAll(() => chorus?.close());

/** Declares Chorus for a host's default profile, with an agent of its own. */
async function declareOn(host) {
  const given = await giveChorus(host);
  const spec = fleet.project.inventory.hosts[host.name];
  const workdir = "~/src/the app";
  await read(host, "mkdir -p ~/src/'the app' ~/src/other");
  spec.hermes = given.hermes;
  spec.chorus = { url: `${chorus.url}/`, key: secret(host.name), workdir, version: "0.22.2", git: given.git };
  return { ...given, spec, owner: chorus.addAgent(keyOf(host.name)) };
}

function secret(name) {
  fleet.project.write(`${name}.key`, keyOf(name));
  return { secret: { file: `${fleet.project.root}/${name}.key` } };
}

async function findingsOn({ name }) {
  const { findings } = await statusNow(targetNamed(fleet.project, name));
  return findings.filter(({ topic }) => topic === "chorus").map(({ level, text }) => `${level}: ${text}`);
}

test.each(["Linux", "a Mac"])("on %s it is applied, left alone, repaired and removed", async (kind) => {
  const { project } = fleet;
  const [host] = kind === "Linux" ? fleet.hosts : fleet.macs;
  const { spec, home, commits } = await declareOn(host);
  const inHome = (script) => read(host, `mkdir -p ~/.hermes && cd ~/.hermes && ${script}`);
  const theirs = "# mine\nplugins:\n  enabled:\n    - notes\nmcp_servers:\n  notes:\n    command: notes";
  await inHome(`echo '${theirs}' >config.yaml && echo THEIRS=1 >.env && echo remembered >MEMORY.md`);

  const outcome = await applyTo(project, host);
  expect(await inHome("cat plugins/chorus/VERSION && echo && ls plugins/chorus-mcp")).toBe("v0.22.2\nplugin.json");
  expect(await inHome("cat .env")).toContain(`CHORUS_API_KEY=${keyOf(host.name)}\nCHORUS_URL=${chorus.url}`);
  expect([...chorus.connections.keys()]).toEqual([expect.stringContaining(` ${home}/src/the app`)]);
  expect(await findingsOn(host)).toEqual([expect.stringMatching(/^ok: profile default is registered with Chorus/)]);

  const [run, checkIns] = [await gatewayRunOf(host), chorus.checkIns.length];
  expect((await applyTo(project, host)).changes).toEqual([]);
  expect(await driftOn(project, host)).toMatchObject({ status: "clean" });
  expect([await gatewayRunOf(host), chorus.checkIns.length]).toEqual([run, checkIns]);

  await inHome(`echo data >plugins/chorus/data.db && echo '# edited' >>plugins/chorus/link.py && rm -rf plugins/chorus-mcp
    perl -pi -e 's/transport: .*/transport: builtin/; s/cho_/cho_x/' config.yaml .env`);
  const drift = await driftOn(project, host);
  expect(drift).toMatchObject({ status: "drifted", problem: undefined });
  expect(drift.changes).toMatchObject([
    { key: "CHORUS_API_KEY", cause: "edited" },
    { key: "security.approval.transport", observed: "builtin" },
    { kind: "plugin", cause: "edited", observed: `v0.22.2 ${commits["v0.22.2"]}, edited` },
    { kind: "plugin", cause: "edited", action: "add" },
  ]);
  await applyTo(project, host);
  expect(await driftOn(project, host)).toMatchObject({ status: "clean" });
  expect(await gatewayRunOf(host)).not.toBe(run);

  // Leaving needs no word from the server.
  chorus.trouble = 500;
  delete spec.chorus;
  await applyTo(project, host).finally(() => (chorus.trouble = undefined));
  const left = await inHome("ls plugins && cat config.yaml");
  expect(left).toMatch(new RegExp(`^${theirs}\nmodel:`));
  expect(left).not.toMatch(/chorus|approval|cwd/i);
  expect(await inHome("grep -v API_SERVER .env && cat MEMORY.md")).toBe("THEIRS=1\nremembered");
  expect(await read(host, "cat ~/.hermes-fleet/saved/plugin-chorus.*/data.db")).toBe("data");
  expect([chorus.connections.size, await findingsOn(host)]).toEqual([0, []]);
  expect(JSON.stringify([outcome, drift])).not.toContain("marker");
  const records = "~/.hermes-fleet/{receipts.jsonl,manifests,previous.*}";
  expect(await read(host, `grep -rl cho_ ${records} || true`)).toBe("");
});

describe("a gateway that serves Chorus", () => {
  let host, spec, given, run;
  const refusal = () => refusalOf(fleet.project, host);
  const drift = () => driftOn(fleet.project, host);
  const isUntouched = async () => expect(await gatewayRunOf(host)).toBe(run);

  /** Runs with some of the host's keys changed. */
  async function having(changes, work) {
    fleet.project.inventory.hosts.h1 = { ...spec, ...changes, chorus: { ...spec.chorus, ...changes.chorus } };
    return work().finally(() => (fleet.project.inventory.hosts.h1 = spec));
  }

  beforeAll(async () => {
    [host] = fleet.hosts;
    await read(host, "rm -rf ~/chorus");
    ({ spec } = given = await declareOn(host));
    await applyTo(fleet.project, host);
    run = await gatewayRunOf(host);
  });

  test("is observed in one round trip", async () => {
    expect(await roundTripsOfDrift(fleet.project, host)).toBe(1);
  });

  test.each([
    [401, "refused its key (401)"],
    [429, "is limiting requests (429)"],
    [500, "answered 500"],
    ["down", "could not be reached from the host"],
    ["slow", "did not answer within 10s"],
  ])("is left as it was, and is not called clean, when the server is %s", async (trouble, words) => {
    const problem = expect.stringContaining(`could not check profile default: Chorus at ${chorus.url} ${words}`);
    if (trouble === "down") await chorus.close();
    else chorus.trouble = trouble;
    try {
      expect(await drift()).toMatchObject({ status: "unchecked", problem });
      if (trouble !== "slow") expect(await having({ env: { NEW: "1" } }, refusal)).toEqual(problem);
    } finally {
      chorus.trouble = undefined;
      if (trouble === "down") await chorus.reopen();
    }
    await isUntouched();
  });

  test.each([
    ["a key that Chorus does not know", () => ({ chorus: { key: secret("unknown") } }), "refused its key (401)"],
    [
      "an agent with no owner",
      () => (chorus.addAgent(keyOf("orphan"), { owner: null }), { chorus: { key: secret("orphan") } }),
      "has no owner",
    ],
    ["an address that is not Chorus's", () => ({ chorus: { url: `${chorus.url}/other` } }), "answered 405"],
    ["a missing working folder", () => ({ chorus: { workdir: "~/nowhere" } }), "/nowhere is not a folder"],
    ["a tag that is not there", () => ({ chorus: { version: "9.9.9" } }), "tag v9.9.9 could not be fetched"],
    ["a tag at another commit", () => ({ chorus: { commit: given.commits["v0.22.1"] } }), "tag v0.22.2 names commit"],
  ])("is left as it was by %s", async (_, changes, words) => {
    expect(await having(changes(), refusal)).toContain(words);
    await isUntouched();
  });

  test("tells connected from registered", async () => {
    chorus.registers = false;
    chorus.dropStreams();
    await expect
      .poll(() => findingsOn(host), patiently)
      .toEqual(["failing: profile default is connected to Chorus but not registered, so it gets no work"]);
    chorus.registers = true;
    await expect.poll(() => findingsOn(host), patiently).toEqual([expect.stringMatching(/^ok: .* registered/)]);
  });

  test("is not restarted behind an allowlist that someone wrote without the owner", async () => {
    await read(host, "echo GATEWAY_ALLOWED_USERS=12345 >>~/.hermes/.env");
    expect(await having({ env: { NEW: "1" } }, refusal)).toMatch(
      new RegExp(`not in GATEWAY_ALLOWED_USERS.*add ${given.owner} to env.CHORUS_ALLOWED_USERS`, "s"),
    );
    await isUntouched();
    spec.env = { CHORUS_ALLOWED_USERS: given.owner };
  });

  test("takes a new key once the old one is dead, and another release", async () => {
    chorus.agents.set(keyOf("new"), chorus.agents.get(keyOf("h1")));
    chorus.agents.delete(keyOf("h1"));
    expect(await findingsOn(host)).toContainEqual(expect.stringMatching(/^failing: .*refused its key/));
    Object.assign(spec.chorus, { key: secret("new"), version: "0.22.1", commit: given.commits["v0.22.1"] });
    await applyTo(fleet.project, host);
    expect(await read(host, "cat ~/.hermes/plugins/chorus/VERSION")).toBe("v0.22.1");
  });

  test("does not follow a tag that has moved since it was installed", async () => {
    const moveTag = (commit) => read(host, `git -C ~/chorus/Chorus.git tag -f v0.22.1 ${commit}`);
    delete spec.chorus.commit;
    await moveTag(given.commits["v0.22.2"]);
    expect(await drift()).toMatchObject({ status: "clean" });
    await read(host, "rm -rf ~/.hermes/plugins/chorus-mcp");
    expect(await refusal()).toContain(`names commit ${given.commits["v0.22.2"]}, not ${given.commits["v0.22.1"]}`);
    await moveTag(given.commits["v0.22.1"]);
    await applyTo(fleet.project, host);
  });

  test("shares its agent with a profile in another folder only, and parks that one with no word to Chorus", async () => {
    chorus.agents.set(keyOf("twin"), chorus.agents.get(keyOf("new")));
    const twin = { standalone: true, chorus: { ...spec.chorus, key: secret("twin") } };
    spec.profiles = { twin };
    // A new profile that comes into being restarts only its own gateway, which finds the folder taken.
    expect(await refusal()).toMatch(/another client serves this folder.*rolled back/s);
    twin.chorus.workdir = "~/src/other";
    await applyTo(fleet.project, host);
    expect(await findingsOn(host)).toEqual(
      ["default", "twin"].map((name) => expect.stringMatching(`^ok: profile ${name}`)),
    );

    chorus.agents.delete(keyOf("twin"));
    twin.parked = true;
    await applyTo(fleet.project, host);
    expect([chorus.connections.size, (await drift()).status]).toEqual([1, "clean"]);
  });
});
