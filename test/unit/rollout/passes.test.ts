import { expect, test } from "vitest";
import { canaryGate, inSteps, scheduleOf, sideBySide } from "../../../src/cli/passes.js";
import { isPlainState } from "../../../src/pulumi/inline/eligible.js";

const hostIn = (stack, spec = {}) => ({ name: `${stack}1`, stack, spec: { rollout: {}, ...spec } });
const inWaves = { rollout: { waveSize: 2 } };

test.each([
  { when: "nothing ties them", steps: "abc" },
  { when: "one has waves", specs: { a: inWaves }, steps: "bc a" },
  { when: "all have waves", specs: { a: inWaves, b: inWaves, c: inWaves }, steps: "a b c" },
  { when: "only a canary has a wave size", specs: { a: { ...inWaves, canary: true } }, steps: "abc" },
  { when: "one lets a host go", removes: "a", specs: { b: inWaves }, steps: "c b a" },
  { when: "two let a host go", removes: "ab", steps: "c a b" },
  { when: "two need the engine's program", programs: { a: "stock", c: "stock" }, steps: "b ac" },
  { when: "the program is the user's", programs: { a: "own", b: "own", c: "own" }, removes: "a", steps: "a b c" },
  { when: "it is a preview", operation: "preview", removes: "a", specs: { b: inWaves }, steps: "abc" },
])("the stacks run as $steps when $when", ({ operation = "up", specs = {}, programs = {}, removes = "", steps }) => {
  const hosts = [..."abc"].map((stack) => hostIn(stack, specs[stack]));
  const factsOf = ({ stack }) => ({ program: programs[stack] ?? "inline", removes: removes.includes(stack) });
  const passes = hosts.map(({ stack }) => ({ stack }));
  const found = inSteps(passes, operation, hosts, factsOf);
  expect(found.map((step) => step.map(({ stack }) => stack).join("")).join(" ")).toBe(steps);
});

test.each([
  { stacks: 3, size: 2, parallel: 50, atOnce: 3, share: 16 },
  { stacks: 3, size: 2, parallel: 1, atOnce: 1, share: 1 },
  { stacks: 10, size: 100, parallel: 50, atOnce: 2, share: 25 },
  { stacks: 40, size: 1, parallel: 50, atOnce: 8, share: 6 },
  { stacks: 1, size: 0, parallel: 50, atOnce: 1, share: 50 },
])("of $stacks stacks of $size, $atOnce run at once with --parallel $parallel", async (row) => {
  const passes = Array.from({ length: row.stacks }, (_, index) => ({ stack: `s${index}` }));
  const hosts = passes.flatMap(({ stack }) => Array(row.size).fill(hostIn(stack)));
  let [running, most] = [0, 0];
  const shares = await sideBySide(passes, hosts, row.parallel, async (_, share) => {
    most = Math.max(most, ++running);
    await new Promise(setImmediate);
    running--;
    return share;
  });
  expect([most, ...new Set(shares)]).toEqual([row.atOnce, row.share]);
});

test.each([
  { when: "all can run at once", first: "", isGated: true },
  { when: "there is no canary", canaries: "", first: "" },
  { when: "they cannot all run at once", parallel: 2, first: "a" },
  { when: "one needs the engine's program", programs: { c: "stock" }, canaries: "ab", first: "ab" },
  { when: "all need the engine's program", programs: { a: "stock", b: "stock", c: "stock" }, first: "a" },
  { when: "one lets a host go", removes: "c", first: "a" },
])("how the canaries go first when $when", ({ canaries = "a", parallel = 50, programs = {}, removes, ...row }) => {
  const hosts = [..."abc"].map((stack) => hostIn(stack, { canary: canaries.includes(stack) }));
  const factsOf = ({ stack }) => ({ program: programs[stack] ?? "inline", removes: removes === stack });
  const chosen = { hosts, canaries: hosts.filter(({ spec }) => spec.canary) };
  const passes = hosts.map(({ stack }) => ({ stack }));
  const { first, isGated } = scheduleOf(passes, chosen, { operation: "up", parallel }, factsOf);
  expect(first.flat()).toEqual([...row.first].map((stack) => ({ stack, only: [`${stack}1`] })));
  expect(isGated).toBe(row.isGated ?? false);
});

test.each([
  { calls: "a+ c+", verdict: "waits" },
  { calls: "a+ b+", verdict: true },
  { calls: "a+ a- c- b+", verdict: true },
  { calls: "b-", verdict: false },
  { calls: "a- a+ b+", verdict: false },
])("a gate for the canaries of a and b, after $calls: $verdict", async ({ calls, verdict }) => {
  const passes = { a: { stack: "a" }, b: { stack: "b" }, c: { stack: "c" } };
  const gate = canaryGate([passes.a, passes.b]);
  const answers = calls.split(" ").map(([stack, sign]) => gate(passes[stack], sign === "+"));
  expect(await Promise.race([answers[0], new Promise((resolve) => setImmediate(resolve, "waits"))])).toBe(verdict);
});

test("one stack's error waits for the others to finish", async () => {
  const finished = [];
  const work = async ({ stack }) => {
    if (stack === "a") throw new Error("no backend");
    await new Promise(setImmediate);
    finished.push(stack);
  };
  const hosts = [hostIn("a"), hostIn("b")];
  await expect(sideBySide([{ stack: "a" }, { stack: "b" }], hosts, 50, work)).rejects.toThrow("no backend");
  expect(finished).toEqual(["b"]);
});

const resource = (type, name, fields) => ({ urn: `urn:pulumi:s::p::${type}::${name}`, type, ...fields });
const host = (fields) =>
  resource("hermes-fleet:index:Fleet$hermes-fleet:index:HermesHost", "h", { outputs: { __state: "{}" }, ...fields });
const base = [
  resource("pulumi:pulumi:Stack", "p-s"),
  resource("hermes-fleet:index:Fleet", "fleet"),
  resource("pulumi:providers:hermes-fleet", "default"),
];

test.each([
  { has: "a host", one: host(), isPlain: true },
  { has: "an operation that was cut short", one: host(), unfinished: [{}] },
  { has: "a protected host", one: host({ protect: true }) },
  { has: "a host that a replacement left", one: host({ delete: true }) },
  { has: "an encrypted host", one: host({ outputs: { __state: { ciphertext: "x" } } }) },
  { has: "a secret from Pulumi's config", one: host({ outputs: { __state: "{}", secrets: {} } }) },
  { has: "an installer", one: resource("hermes-fleet:index:Fleet$command:local:Command", "h/x") },
  { has: "a host from outside the fleet", one: resource("hermes-fleet:index:HermesHost", "h") },
  { has: "a fleet of another name", one: resource("hermes-fleet:index:Fleet", "other") },
])("whether a state that has $has needs the project's own program", ({ one, unfinished, isPlain = false }) => {
  expect(isPlainState({ resources: [...base, one], pending_operations: unfinished })).toBe(isPlain);
});
