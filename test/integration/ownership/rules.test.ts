import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readFleetId } from "../../../src/fleet-id.js";
import { possibleOrigins } from "../../../src/operations/ownership/moved-profile.js";
import { isOfFleet, isSameMachine } from "../../../src/operations/ownership/rules.js";
import { box, complaints, defaults, load, project } from "../../unit/inventory/project.js";
import { loadForRescue } from "../../../src/inventory/load.js";

const was = { address: "agent@a:22", manifest: "m", machine: "x" };

test.each([
  ["was rebuilt at its address", { address: was.address, machine: "y" }, false, true],
  ["has a new address", { ...was, address: "agent@b:22" }, true, true],
  ["has a new address, and another state applied it since", { ...was, address: "agent@b:22" }, false, true],
  ["is a new one", { address: "agent@b:22", machine: "y" }, false, false],
  ["is another account of the same one", { address: "other@a:22", machine: "x" }, false, false],
  ["was given a copy of the home folder", { address: "agent@b:22", manifest: "m", machine: "y" }, true, false],
  [
    "is a clone of the same image, with its own agent",
    { address: "agent@b:22", manifest: "n", machine: "x" },
    false,
    false,
  ],
])("a machine that %s", (_, now, ownsManifest, isSame) => {
  expect(isSameMachine(was, now, ownsManifest)).toBe(isSame);
});

test.each([
  ["the same fleet, under any name", "f", { name: "other", fleet: "f" }, true],
  ["another fleet, under the same name", "f", { name: "box", fleet: "g" }, false],
  ["a fleet with no identity", "f", { name: "box" }, false],
  ["a shallow clone that only looks", "f", { name: "box", isReadOnly: true }, true],
  ["any fleet under the same name, if it records none", undefined, { name: "box", fleet: "g" }, true],
  ["any fleet under another name, if it records none", undefined, { name: "other", fleet: "g" }, false],
])("a manifest and %s", (_, fleet, claimant, isOurs) => {
  expect(isOfFleet({ token: "t", name: "box", stack: "s", fleet }, claimant)).toBe(isOurs);
});

test("a host that was handed over goes to its successor, even in a clone with no identity", () => {
  const owner = { token: "t", name: "successor", stack: "s", fleet: "f", handedOver: true };
  expect(["successor", "other"].map((name) => isOfFleet(owner, { name }))).toEqual([true, false]);
});

test.each(["abc\n", "\ufeffabc\r\n", "  abc"])("the identity in a file saved as %j is the same", async (text) => {
  expect(await readFleetId(project({ "fleet-id": text }))).toBe("abc");
});

test.each(["", "<<<<<<< ours\na\n=======\nb\n", Buffer.from("\ufeffabc", "utf16le")])(
  "%j is no identity",
  async (text) => {
    await expect(readFleetId(project({ "fleet-id": text }))).rejects.toThrow("fleet-id must hold one word");
  },
);

test("without the file, a repository is known by its first commit, which a shallow clone does not have", async () => {
  const root = project({ "second/Pulumi.yaml": "" });
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.net", ...args], {
      cwd: root,
      encoding: "utf8",
    }).trim();
  expect(await readFleetId(root)).toBeUndefined();
  git("init", "-q");
  git("commit", "-q", "--allow-empty", "-m", "one");
  const first = git("rev-parse", "HEAD");
  git("commit", "-q", "--allow-empty", "-m", "two");
  git("clone", "-q", "--depth=1", `file://${root}`, "shallow");
  const ids = await Promise.all(["", "second", "shallow"].map((folder) => readFleetId(join(root, folder))));
  expect(ids).toEqual([first, `${first}/second/`, undefined]);
});

test.each([
  ["is parked on a", "{ p: { parked: true } }", "{}", {}, ["a"]],
  ["was cut from a", "{}", "{}", { states: { p: "multiplexed" } }, ["a"]],
  ["left a in an earlier apply", "{}", "{}", { formerProfiles: ["p"] }, ["a"]],
  ["is new", "{}", "{}", {}, []],
  ["runs on a too", "{ p: {} }", "{}", { states: { p: "multiplexed" } }, []],
  ["is parked on a, but also runs on c", "{ p: { parked: true } }", "{ p: {} }", {}, []],
  ["was cut from a, and also runs on c", "{}", "{ p: {} }", { states: { p: "multiplexed" } }, ["a"]],
])("a profile that b gains, and that %s, may come from %j", (_, onA, onC, { states, formerProfiles }, origins) => {
  const entries = { a: onA, b: "{ p: {} }", c: onC };
  const lines = Object.entries(entries).map(([name, profiles]) => `  ${name}: { ssh: ${name}, profiles: ${profiles} }`);
  const { hosts } = load(`${defaults}hosts:\n${lines.join("\n")}\n`);
  const recorded = [{ inputs: { host: { name: "a" }, declared: { profiles: { states } } }, formerProfiles }];
  expect(possibleOrigins("p", "b", hosts, recorded).map(({ name }) => name)).toEqual(origins);
});

test.each([
  ["/", "holds the whole account"],
  ["~/", "holds the whole account"],
  ["/home", "holds the whole account"],
  ["~/.ssh", "SSH keys"],
  ["~/.ssh/agent", "SSH keys"],
  ["~/.hermes-fleet", "hermes-fleet's own"],
  ["~/.hermes-fleet/releases/data", "hermes-fleet's own"],
  ["~/.local", "the hermes command"],
])("a home at %s is refused, but keeps no rescue from running", (home, reason) => {
  const inventory = box(`hermes: { home: "${home}" }`);
  expect(complaints(inventory)).toEqual([expect.stringContaining(reason)]);
  const { inventory: rescued, ignored } = loadForRescue(project(inventory));
  expect([rescued.hosts.length, ignored.message]).toEqual([1, expect.stringContaining(reason)]);
});

test("a home whose name only starts like ours is accepted", () => {
  expect(load(box("hermes: { home: ~/.hermes-fleet-data }")).hosts).toHaveLength(1);
});

test("a host cannot be both declared and removed", () => {
  expect(complaints(`${box("")}removed: [gone, box]`)).toEqual([
    expect.stringContaining("lists box, which is also under hosts"),
  ]);
});
