import { expect, test } from "vitest";
import { parse } from "yaml";
import { declare } from "../../../components/declare.js";
import { hostSchema } from "../../../components/host-spec.js";
import { keys } from "../../../components/settings/host/keys.js";
import { Secrets } from "../../../src/converge/secrets.js";
import { effectsOf, unapproved } from "../../../src/operations/approval/effects.js";
import { home, planFor, type Situation } from "../../support/planning.js";

const declared = (model: string, more = "") =>
  `config: { model: { default: ${model} } }\nenv: { KEY: { secret: { pulumi: key } } }\n${more}`;
const previewed = {
  was: declared("a"),
  now: declared("b"),
  secrets: { key: "first-marker" },
  oldSecrets: { key: "first-marker" },
};
const config = `${home}/config.yaml`;

async function effectsIn(situation: Situation) {
  const base = { ssh: "agent@box", platform: "linux-x64", hermes: { version: "0.19.0", method: "pypi" } };
  const target = {
    name: "box",
    login: { ssh: base.ssh },
    ...declare(hostSchema.parse({ ...base, ...parse(situation.now as string) })),
  };
  const secrets = await Secrets.resolve(target, { root: "/", pulumiSecrets: situation.secrets });
  return effectsOf({ target, secrets, plan: await planFor(keys, situation) }, "salt");
}

test.each([
  ["nothing happened", {}, []],
  ["the agent wrote a key of its own", { files: { [config]: (text) => `${text}theme: dark\n` } }, []],
  ["someone made the change by hand", { files: { [config]: "model: { default: b }\n" } }, []],
  [
    "the agent wrote the key that is to change",
    { files: { [config]: "model: { default: c }\n" } },
    [`${config}: model.default`],
  ],
  ["the inventory has another value", { now: declared("c") }, [`${config}: model.default`]],
  [
    "the secret was rotated",
    { secrets: { key: "second-marker" } },
    [expect.stringMatching(/^the secret from .*key/), `${home}/.env: KEY`],
  ],
  [
    "the inventory drops the proof",
    { now: declared("b", "rollout: { proveKeys: false }") },
    expect.arrayContaining(["its declared proof"]),
  ],
])("when %s", async (_, since, expected) => {
  const [approved, now] = [await effectsIn(previewed), await effectsIn({ ...previewed, ...since })];
  expect(unapproved(approved, now)).toEqual(expected);
  expect(JSON.stringify([approved, now])).not.toContain("marker");
});
