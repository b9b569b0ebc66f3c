// Which edits of config.yaml restart nothing, as `diff` finds with no host. The services' table has a host's side.
import { expect, test } from "vitest";
import { targetIn } from "../../../components/declare.js";
import { transitionsOf } from "../../../src/converge/transitions.js";
import { isAccessKey } from "../../../src/hermes/access-keys.js";
import { abilitiesOf, newestTested } from "../../../src/hermes/releases.js";
import { Comparer, type Render } from "../../../src/operations/review/differences.js";
import { interruptionsBetween } from "../../../src/operations/review/restarts.js";
import { box, load } from "../inventory/project.js";

const gateway = "hermes-fleet-gateway.service";
const effort = (value: string, more = ""): string => `config: { agent: { reasoning_effort: ${value}, ${more} } }`;
const coder = (keys: string): string => `profiles: { coder: { ${keys} } }`;
const relay = "services: { relay: { command: [/bin/true], watches: [~/.hermes/config.yaml] } }";
const plain = "config: {}";

function render(keys: string): Render {
  const inventory = load({ "inventory/fleet.yaml": box(keys) });
  return { target: targetIn(inventory, inventory.hosts[0]), root: inventory.root, placement: {} };
}

function restartsBetween(before: Render, after: Render): string[] {
  return interruptionsBetween(before.target, after.target, new Comparer().compare(before, after).paths).restarts;
}

test.for<[when: string, was: string, now: string, restarts: string[]]>([
  ["a key that is read afresh is set", plain, effort("high"), []],
  ["it is changed", effort("low"), effort("high"), []],
  ["it is removed", effort("low"), plain, []],
  ["two are set", plain, "config: { compression: { enabled: true, threshold: 0.8 } }", []],
  ["it is a shared profile's", coder(effort("low")), coder(effort("high")), []],
  ["another key changes too", effort("low"), effort("high", "max_turns: 5"), [gateway]],
  ["another key stays", effort("low", "max_turns: 5"), effort("high", "max_turns: 5"), []],
  [
    "another profile's other key changes",
    coder(plain),
    `${effort("high")}\n${coder("config: { timezone: UTC }")}`,
    [gateway],
  ],
  ["its value is a secret", effort("low"), effort("{ secret: { env: EFFORT } }"), [gateway]],
  [
    "its profile returns to service",
    `profiles: { writer: {}, coder: { parked: true, ${effort("low")} } }`,
    `profiles: { writer: {}, coder: { ${effort("high")} } }`,
    [gateway, "hermes-fleet-jobs.service"],
  ],
  ["the operator's service watches the file", relay, `${relay}\n${effort("high")}`, ["hermes-fleet-relay.service"]],
])("%s", ([, was, now, restarts]) => {
  expect(restartsBetween(render(was), render(now))).toEqual(restarts);
});

test.for<[version: string, restarts: string[]]>([
  ["0.18.1", [gateway]],
  ["0.18.2", []],
  ["0.19.0", []],
  ["0.20.4", [gateway]],
  ["0.21.5", [gateway]],
  ["0.22.1", [gateway]],
  ["0.22.2", []],
  ["0.23.0", [gateway]],
])("on Hermes %s it restarts %j", ([version, restarts]) => {
  const [before, after] = [plain, effort("high")].map(render);
  for (const { target } of [before, after]) target.release = { ...target.release!, version };
  expect(restartsBetween(before, after)).toEqual(restarts);
});

test("a gateway that does not run the host's release restarts", () => {
  const { target } = render(plain);
  const path = "/home/agent/.hermes/config.yaml";
  const seat = { ...target.services![gateway], watches: [path] };
  const keyChanges = { target, keys: [{ path, key: "agent.reasoning_effort" }] };
  const services = { own: target.services![gateway], seat };
  expect(transitionsOf(services, services, [path], keyChanges)).toEqual([{ name: "seat", action: "restart" }]);
});

test("no key that is read afresh decides access, or which model answers", () => {
  const decidesModel = (key: string): boolean => /^(model|providers|custom_providers|mcp_servers)\b/.test(key);
  expect(abilitiesOf(newestTested).readsAfresh.filter((key) => isAccessKey(key) || decidesModel(key))).toEqual([]);
});
