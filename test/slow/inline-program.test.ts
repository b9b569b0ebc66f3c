// The inline program, and its answers without the engine, against the engine running `new Fleet()` itself.
import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { output, standInVersions } from "../lab/index.js";
import { exits, gatewayUnit, read, receiptsOf, useFleet } from "../support/fleet.js";

const fleet = useFleet({ hosts: 3 });
const stacks = ["a", "b"];
let stock;
let round = 0;

const path = (name) => join(fleet.project.root, name);
const entry = (name) => fleet.project.inventory.hosts[name];
const lab = (name) => fleet.hosts.find((host) => host.name === name);

function assign(stackOfH2) {
  for (const [stack, names] of Object.entries({ a: ["h1"], b: ["h3"] })) {
    const hosts = [...names, ...(stack === stackOfH2 ? ["h2*"] : [])];
    fleet.project.write(`stacks/Pulumi.${stack}.yaml`, JSON.stringify({ config: { "hermes-fleet:hosts": hosts } }));
  }
}

/** Any further statement makes it a program of the user's own. */
async function throughEngine(...args) {
  fleet.project.write("stacks/index.js", `${stock}void 0;\n`);
  return answerOf(...args).finally(() => fleet.project.write("stacks/index.js", stock));
}

async function answerOf(...args) {
  const { code, json } = await fleet.project.json(...args);
  return { code, hosts: json.hosts, error: json.error };
}

/** What the state says of each host, without what the engine notes for itself. */
function storedHosts() {
  return stacks.flatMap((stack) => {
    const file = path(`state/.pulumi/stacks/hermes-fleet/${stack}.json`);
    const resources = (existsSync(file) && JSON.parse(readFileSync(file, "utf8")).checkpoint.latest?.resources) || [];
    return resources
      .filter(({ type }) => type.endsWith(":HermesHost"))
      .map(({ urn, id, parent, inputs, outputs }) => ({ urn, id, parent, inputs, outputs }))
      .sort((one, other) => one.urn.localeCompare(other.urn));
  });
}

/** The engine leaves a file in a stack's history for each update. */
function lastRuns() {
  const folderOf = (stack) => path(`state/.pulumi/history/hermes-fleet/${stack}`);
  return stacks.map((stack) => (existsSync(folderOf(stack)) ? readdirSync(folderOf(stack)).sort().at(-1) : undefined));
}

async function stacksRunBy(work) {
  const before = lastRuns();
  const answer = await work();
  return { answer, ran: stacks.filter((_, index) => lastRuns()[index] !== before[index]) };
}

beforeAll(async () => {
  const { project } = fleet;
  stock = readFileSync(path("stacks/index.js"), "utf8");
  for (const name of ["linux", "mac-arm64", "mac-x64"]) rmSync(path(`stacks/Pulumi.${name}.yaml`));
  assign("a");
  project.inventory.defaults.files = { "~/motd": { content: "Hello.\n" } };
  entry("h1").canary = true;
  project.declare();
});

test("a first preview needs no engine and no stack, and says what the engine says", async () => {
  const preview = await answerOf("preview");
  expect(existsSync(path("state"))).toBe(false);
  expect(preview.hosts.map(({ status }) => status)).toEqual(["changed", "changed", "changed"]);
  expect(preview).toEqual(await throughEngine("preview"));
  await exits(0, fleet.project.fleet("up", "--yes"));
});

test("only a stack with work is run, and each host is logged in to once", async () => {
  const logins = () =>
    Promise.all(fleet.hosts.map((host) => output(host.root("journalctl -q | grep -c 'Accepted publickey'"))));
  expect((await stacksRunBy(() => exits(0, fleet.project.fleet("up", "--yes")))).ran).toEqual([]);
  entry("h3").files = { "~/motd": { content: "Hello, three.\n" } };
  fleet.project.declare();
  expect((await stacksRunBy(() => exits(0, fleet.project.fleet("up", "--yes")))).ran).toEqual(["b"]);

  delete entry("h3").files;
  fleet.project.inventory.defaults.env.ROUND = "0";
  fleet.project.declare();
  const before = await logins();
  expect((await exits(0, fleet.project.fleet("up", "--yes"))).stdout).toMatch(/3 changed\n$/);
  expect((await logins()).map((count, index) => count - before[index])).toEqual([1, 1, 1]);
});

test("a canary that fails holds back the other stack too, whose hosts stay in the state", async () => {
  const { project, hosts } = fleet;
  const [stored, receipts] = [storedHosts(), await Promise.all(hosts.slice(1).map(receiptsOf))];
  const crashing = structuredClone(project.inventory);
  const healthy = project.inventory;
  crashing.defaults.hermes.version = standInVersions.crashing;
  project.declare(crashing);
  const { json } = await exits(1, project.json("up", "--yes"));
  project.declare(healthy);
  expect([json.hosts.map(({ status }) => status), json.errors]).toEqual([["failed", "skipped", "skipped"], []]);
  expect(await Promise.all(hosts.slice(1).map(receiptsOf))).toEqual(receipts);
  expect(storedHosts()).toEqual(stored);
});

const declare = (change) => () => (change(), fleet.project.declare());
const motd = (name, text) => read(lab(name), `echo ${text} >motd`);
let keptEntry;

/** Each may return what undoes it, for a situation that no apply repairs. */
const situations = {
  "nothing happens": () => undefined,
  "the agent writes a key of its own": () => read(lab("h2"), `echo 'own${round}: 1' >>.hermes/config.yaml`),
  "a declared file changes": declare(() => (entry("h3").files = { "~/motd": { content: `${round}\n` } })),
  "the canary's settings change": declare(() => (entry("h1").env = { ROUND: `${round}` })),
  "a credential is written out": declare(() => (entry("h3").env = { OTHER_API_KEY: `sk-literal-0123456789-${round}` })),
  "a secret is rotated": () => void (fleet.project.env.TEST_API_KEY += round),
  "a file is edited by hand": () => motd("h2", round),
  "the inventory catches up with a hand edit": async () => {
    await motd("h3", round);
    declare(() => (entry("h3").files = { "~/motd": { content: `${round}\n` } }))();
  },
  "a change reached the host, and the state is behind": async () => {
    cpSync(path("state"), path("older"), { recursive: true });
    declare(() => (entry("h3").files = { "~/motd": { content: `${round}\n` } }))();
    await exits(0, fleet.project.fleet("up", "--yes", "--host", "h3"));
    cpSync(path("older"), path("state"), { recursive: true });
  },
  "the state is lost": () => rmSync(path("state"), { recursive: true }),
  "a host moves to another stack": () => assign(storedHosts().some(({ urn }) => /:a::.*h2/.test(urn)) ? "b" : "a"),
  "a host is renamed": declare(() => {
    const { hosts } = fleet.project.inventory;
    const name = Object.keys(hosts).find((one) => one.startsWith("h2"));
    hosts[`h2-${round}`] = hosts[name];
    delete hosts[name];
  }),
  "a host is dropped by mistake": () => {
    const { hosts } = fleet.project.inventory;
    const name = Object.keys(hosts).find((one) => one.startsWith("h2"));
    declare(() => ((keptEntry = hosts[name]), delete hosts[name]))();
    return declare(() => (hosts[name] = keptEntry));
  },
  "a host is held": async () => {
    await exits(0, fleet.project.fleet("stop", "--host", "h3"));
    return () => exits(0, fleet.project.fleet("start", "--host", "h3"));
  },
  "a host is off": async () => {
    await lab("h3").powerOff();
    return () => lab("h3").powerOn();
  },
  "the canary's gateway is stopped": () => read(lab("h1"), `systemctl --user stop ${gatewayUnit}`),
};

const names = Object.keys(situations);
// Every situation once, in a seeded order, each with a second one and a choice of hosts.
const [order] = fc.sample(fc.shuffledSubarray(names, { minLength: names.length }), { seed: 22, numRuns: 1 });
const beside = fc.constantFrom("nothing happens", "nothing happens", "a file is edited by hand", names[1], names[2]);
const filter = fc.constantFrom([], [], [], ["--stack", "b"], ["--host", "h1,h3"]);
// A filter would leave h2 out.
const changesMembers = (situation) => /^a host (moves|is renamed|is dropped)/.test(situation);
const extras = fc.sample(fc.tuple(beside, filter), { seed: 22, numRuns: names.length });

test.each(order.map((first, index) => [first, extras[index][0], changesMembers(first) ? [] : extras[index][1]]))(
  "when %s and %s, with %j",
  async (first, second, flags) => {
    round++;
    await situations[second]();
    const undo = await situations[first]();
    expect(await answerOf("preview", ...flags)).toEqual(await throughEngine("preview", ...flags));

    // Whatever the inline program did or skipped, it must leave the engine nothing to add.
    await answerOf("up", "--yes", ...flags);
    const stored = storedHosts();
    const again = await stacksRunBy(() => answerOf("up", "--yes", ...flags));
    expect(await throughEngine("up", "--yes", ...flags)).toEqual(again.answer);
    expect(storedHosts()).toEqual(stored);
    if (again.answer.hosts.every(({ status }) => status === "unchanged")) expect(again.ran).toEqual([]);
    expect(again.answer.hosts.filter(({ status }) => status === "changed")).toEqual([]);

    if (typeof undo === "function") await undo();
    await exits(0, fleet.project.fleet("up", "--yes"));
  },
);
