import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { loadInventory } from "../../../src/inventory/load.js";
import { isMap } from "../../../src/json.js";
import { load, project } from "../../unit/inventory/project.js";

type Config = Record<string, unknown>;

/** Four configs, as defaults, two groups and the host. The groups are declared in the opposite order to their use. */
function inventoryOf([base, first, second, own]: Config[]): string {
  return stringify({
    defaults: { platform: "linux-x64", hermes: { version: "0.19.0", method: "pypi" }, config: base ?? {} },
    groups: { second: { config: second ?? {} }, first: { config: first ?? {} } },
    hosts: { box: { ssh: "agent@box", groups: ["first", "second"], config: own ?? {} } },
  });
}

const fromEnv = { secret: { env: "A" } };
const fromFile = { secret: { file: "a" } };

test.each<[string, Config[], Config]>([
  ["maps merge", [{ m: { a: 1 } }, { m: { b: 2 } }, {}, { m: { c: 3 } }], { m: { a: 1, b: 2, c: 3 } }],
  ["the group listed last wins", [{ a: 0 }, { a: 1 }, { a: 2 }], { a: 2 }],
  ["the host wins", [{ a: 0 }, { a: 1 }, { a: 2 }, { a: 3 }], { a: 3 }],
  ["lists replace", [{ a: [1, 2] }, { a: [3] }], { a: [3] }],
  ["null drops", [{ a: 1, b: 2 }, { a: null }], { b: 2 }],
  ["null with nothing to drop is nothing", [{}, {}, {}, { a: null }], {}],
  ["a dropped map starts afresh", [{ m: { a: 1 } }, { m: null }, { m: { b: 2 } }], { m: { b: 2 } }],
  ["a secret replaces a secret", [{ k: fromEnv }, { k: fromFile }], { k: fromFile }],
  ["a secret replaces a map", [{ k: { a: 1 } }, { k: fromFile }], { k: fromFile }],
  ["a map replaces a secret", [{ k: fromEnv }, { k: { a: 1 } }], { k: { a: 1 } }],
  ["a setting called secret merges", [{ k: { port: 1 } }, { k: { secret: "a" } }], { k: { port: 1, secret: "a" } }],
  [
    "also when it holds a secret",
    [{ k: { port: 1 } }, { k: { secret: fromEnv } }],
    { k: { port: 1, secret: fromEnv } },
  ],
])("%s", (_, layers, config) => {
  expect(load(inventoryOf(layers)).hosts[0]?.spec.config).toEqual(config);
});

test("locate gives the line that set the winning value, or its nearest parent", () => {
  const [host] = load({
    "inventory/base.yaml": [
      "defaults:",
      "  platform: linux-x64",
      "  hermes:",
      "    version: 0.18.2",
      "    method: pypi",
      "groups:",
      "  new:",
      "    hermes:",
      "      version: 0.19.0",
    ].join("\n"),
    "inventory/eu/hosts.yaml": "hosts:\n  box:\n    ssh: a@box\n    groups: [new]\n    config:\n      gpt-4.1: a\n",
  }).hosts;
  const paths = ["hermes.method", "hermes.version", "hermes.home", "ssh", "canary", ["config", "gpt-4.1"]];
  expect(paths.map((path) => Object.values(host?.locate(path) ?? {}).join(":"))).toEqual([
    "inventory/base.yaml:5",
    "inventory/base.yaml:9",
    "inventory/base.yaml:8",
    "inventory/eu/hosts.yaml:3",
    "inventory/eu/hosts.yaml:2",
    "inventory/eu/hosts.yaml:6",
  ]);
});

describe("for any four layers", () => {
  const keys = ["a", "b", "constructor"];
  const leaf = fc.oneof(fc.integer(), fc.constantFrom<unknown>(null, true, "text", [1], [], fromEnv, fromFile));
  const mapOf = (depth: number): fc.Arbitrary<Config> =>
    fc.dictionary(fc.constantFrom(...keys), depth === 0 ? leaf : fc.oneof(leaf, mapOf(depth - 1)));
  const layers = fc.array(mapOf(2), { minLength: 4, maxLength: 4 });

  function holds(property: (layers: Config[], merged: (layers: Config[]) => Config) => void): void {
    const root = project("");
    const merged = (configs: Config[]) => {
      writeFileSync(join(root, "inventory/fleet.yaml"), inventoryOf(configs));
      return loadInventory(root).hosts[0]!.spec.config;
    };
    fc.assert(
      fc.property(layers, (configs) => void property(configs, merged)),
      { seed: 20260101, numRuns: 100 },
    );
  }

  /** Decides each key by looking back from the last layer, where the loader works forward from the first. */
  function winner(values: unknown[]): unknown {
    const isPlain = (value: unknown) => isMap(value) && !("secret" in value);
    if (!isPlain(values.at(-1))) return values.at(-1) ?? undefined;
    const maps = values.slice(values.findLastIndex((value) => !isPlain(value)) + 1) as Config[];
    const setting = (key: string) => maps.filter((map) => Object.hasOwn(map, key)).map((map) => map[key]);
    return Object.fromEntries(
      keys.map((key) => [key, winner(setting(key))]).filter(([, value]) => value !== undefined),
    );
  }

  test("each key has the value of the last layer that speaks of it", () => {
    holds((configs, merged) => expect(merged(configs)).toEqual(winner(configs)));
  });

  test("repeating a layer changes nothing", () => {
    holds(([a = {}, b = {}], merged) => expect(merged([a, a, b, b])).toEqual(merged([a, b])));
  });

  test("merging the first layers beforehand changes nothing", () => {
    holds(([a = {}, b = {}, ...rest], merged) =>
      expect(merged([merged([a, b]), ...rest])).toEqual(merged([a, b, ...rest])),
    );
  });
});
