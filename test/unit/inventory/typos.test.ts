import { expect, test } from "vitest";
import { namesOf, nearMissesIn } from "../../../src/hermes/near-misses.js";
import { nest } from "../../../components/settings/schema.js";
import { box, complaints, load } from "./project.js";

test.each([
  ["config: { modle: { default: a } }", "config.modle", "model"],
  ["config: { model: { defualt: a } }", "config.model.defualt", "default"],
  ["config: { agent: { max_turn: 5 } }", "config.agent.max_turn", "max_turns"],
  ["env: { TELEGRAM_BOT_TOKN: { secret: { env: A } } }", "env.TELEGRAM_BOT_TOKN", "TELEGRAM_BOT_TOKEN"],
  [
    "profiles: { a: { env: { OPENROUTER_API_KYE: { secret: { env: A } } } } }",
    "profiles.a.env.OPENROUTER_API_KYE",
    "OPENROUTER_API_KEY",
  ],
])("refuses %s", (keys, key, meant) => {
  expect(complaints(box(keys))).toEqual([
    `6: hosts.box.${key}: is not a key of Hermes 0.19.0; did you mean "${meant}"? [near-miss, which policy can relax]`,
  ]);
  expect(load(`${box(keys)}policy: { near-miss: ignore }`).hosts).toHaveLength(1);
});

test.each([
  "config: { my_plugin: { colour: red }, agent: { something_new: 1 } }",
  "env: { MY_OWN_SETTING: a, OPENAI_API_KEY_2: { secret: { env: A } }, ZAP_API_KEY: { secret: { env: A } } }",
])("passes %s, which is merely unknown", (keys) => {
  const inventory = load(box(keys));
  expect(inventory.warnings(inventory.hosts)).toEqual([]);
});

test("no key of one release is a typo in another", () => {
  const versions = ["0.18.2", "0.19.0", "0.22.2"];
  const found = versions.flatMap((from) => {
    const { config, env } = namesOf(from);
    const all = [
      ...config.map((key) => ({ config: nest(key.split("."), 1), env: {} })),
      { config: {}, env: Object.fromEntries(env.map((name) => [name, ""])) },
    ];
    return versions.flatMap((to) => all.flatMap((settings) => nearMissesIn(settings, to)));
  });
  expect(namesOf("0.22.3").config.length).toBeGreaterThan(900);
  expect(found).toEqual([]);
});

const bot = "env: { TELEGRAM_BOT_TOKEN: { secret: { env: A } } }";

test.each([
  ["skills: [deploy, ship-it, arxiv, plugin:own]", []],
  ["skills: [deplyo]", [/"deplyo", which is neither declared nor bundled; did you mean "deploy"/]],
  ['deliver: "telegram:42,local"', []],
  ["deliver: slack", [/slack, which is no channel of this agent; declare its keys/]],
  ["deliver: telegarm", [/did you mean "telegram"/]],
])("a job with %s", (keys, messages) => {
  const inventory = load({
    "skills/deploy/SKILL.md": "---\nname: ship-it\n---\n",
    "inventory/fleet.yaml": box(`${bot}\nskills: skills\njobs: { j: { schedule: every 1h, prompt: a, ${keys} } }`),
  });
  expect(inventory.warnings(inventory.hosts).map(({ message }) => message)).toEqual(
    messages.map((one) => expect.stringMatching(one)),
  );
});
