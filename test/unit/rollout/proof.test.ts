import { expect, test } from "vitest";
import { parse } from "yaml";
import { turnIn } from "../../../components/agents/host/turn-gateway.js";
import { failed } from "../../../components/agents/host/turn-outcome.js";
import { hostSchema } from "../../../components/host-spec.js";
import { undoes } from "../../../components/rollout/host/proof.js";
import { warningsFor } from "../../../src/inventory/policy-rules.js";

test.each([
  ["HTTP 401: Incorrect API key provided", "rejected"],
  ["HTTP 402: add credits, or your rate limit falls", "rejected"],
  ["Error code: 404 - no such model", "rejected"],
  ["No module named 'openai'", "rejected"],
  ["API call failed after 3 retries: HTTP 429: Too Many Requests", "unavailable"],
  ["HTTP 529: Overloaded", "unavailable"],
  ["API call failed after 3 retries: Connection error.", "unavailable"],
  ["Hermes can't reach the model provider. You may be offline.", "unavailable"],
  ["Hermes is not logged into Nous Portal.", "awaiting-login"],
])("Hermes's %j is %s", (reason, outcome) => {
  expect(failed("command", reason).outcome).toBe(outcome);
});

test.each([
  ["an answer", { text: "ready", finish: "stop", tokens: 2, isRecorded: true }, "answered"],
  ["an answer from a provider that counts no tokens", { text: "ready", finish: "stop", isRecorded: true }, "answered"],
  ["an error given as an answer", { text: "Authentication failed", finish: "stop", isRecorded: false }, "rejected"],
  ["a failed turn with status 200", { text: "HTTP 401: no", status: 200, finish: "error" }, "rejected"],
  ["an empty answer", { text: " ", finish: "stop", tokens: 2 }, "rejected"],
  ["a stream that was cut off", { text: "rea" }, "rejected"],
  ["a gateway that is draining", { text: "", status: 503, error: "draining" }, "unavailable"],
  ["a timeout", { text: "", ending: "expired" }, "unavailable"],
  ["a closed port", { text: "", ending: "refused" }, undefined],
])("a gateway's reply: %s", (_, reply, outcome) => {
  expect(turnIn(JSON.stringify(reply), 180)?.outcome).toBe(outcome);
});

const local = { "model.api_key": { issued: { by: "the local model's server", file: "/key" } } };

test.each([
  ["a rejection after an update", "rejected", {}, true],
  ["an outage after an update", "unavailable", {}, false],
  ["an outage after a change of model", "unavailable", { changesModel: true }, true],
  ["a slow local model", "unavailable", { changesModel: true, config: local }, false],
  ["an outage on a canary with a prompt", "unavailable", { prompt: "ping" }, true],
  ["a rejection after a restore", "rejected", { changesModel: true, isRescue: true }, false],
  ["no model at a first apply", "no-model", { changesModel: true }, false],
  ["a login awaited at a first apply", "awaiting-login", { changesModel: true }, false],
  ["a change to a provider with no login yet", "awaiting-login", { changesModel: true, leavesProvider: true }, true],
] as const)("%s (%s, %j) is rolled back: %s", (_, outcome, facts, expected) => {
  const { config = {}, prompt, isRescue, ...effect } = facts as Record<string, unknown>;
  expect(undoes(outcome, { agent: { config }, prompt, isRescue, effect } as never)).toBe(expected);
});

const model = (keys: string) => `config: { model: { default: a, ${keys} } }`;
const routed = `${model("provider: openrouter")}\nenv: { OPENROUTER_API_KEY: { secret: { env: K } } }`;
const ownServer = "provider: custom, base_url: http://gpu/v1";

test.each([
  [model("provider: openrouter"), ["config.model: set env.OPENROUTER_API_KEY"]],
  [model(""), ["config.model: set env.OPENROUTER_API_KEY"]],
  [`${model("")}\nenv: { ANTHROPIC_API_KEY: { secret: { env: K } } }`, []],
  [`${routed}\nprofiles: { p: {} }`, ["profiles.p: it inherits none, so add OPENROUTER_API_KEY to its inheritEnv"]],
  [`${routed}\nprofiles: { p: { inheritEnv: [OPENROUTER_API_KEY] }, q: { parked: true } }`, []],
  [`${routed}\nprofiles: { p: { ${model("provider: nous")} }, q: { ${model(ownServer)} } }`, []],
  [`${model(ownServer)}\nprofiles: { p: {} }`, []],
  [
    `${model(`${ownServer}, api_key: { secret: { env: K } }`)}\nprofiles: { p: {} }`,
    ["profiles.p: it inherits none, so set its config.model.api_key"],
  ],
  [`${model("provider: openrouter")}\nparked: true`, []],
  ["profiles: { p: {} }", []],
])("check, on %j, finds no credential in %j", (keys, expected) => {
  const base = { ssh: "agent@box", platform: "linux-x64", hermes: { version: "0.19.0", method: "pypi" } };
  const found = warningsFor(hostSchema.parse({ ...base, ...parse(keys) }), ["no-credential"]);
  expect(found.map(({ path, message }) => `${path.join(".")}: ${message.split("; ")[1]}`)).toEqual(expected);
});
