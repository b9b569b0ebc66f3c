import { expect } from "vitest";
import { proof } from "../../../components/rollout/host/proof.js";
import { trial } from "../../../components/rollout/host/trial.js";
import { recordOf } from "../../../components/service/host/services.js";
import { keys } from "../../../components/settings/host/keys.js";
import type { Kind } from "../../../src/converge/kind.js";
import { home, table } from "../../support/planning.js";

/** Records the services as the real kind does. What restarts is given by each row's `earlier`. */
const services: Kind<object, object> = {
  section: "services",
  applied: {} as never,
  plan: (declared = {}) => Object.fromEntries(Object.entries(declared).map(([name, item]) => [name, recordOf(item)])),
};

const restart = (...names: string[]) =>
  names.map((name) => ({ name: `hermes-fleet-${name}.service`, action: "restart" as const }));
const edit = (kind: string, item: string) => [{ kind, item, action: "change", cause: "pending" } as const];
const transitions = restart("gateway", "gateway-alone");
const newRelease = { transitions, changes: edit("release", "hermes") };
const newUnit = { transitions, changes: edit("service", "hermes-fleet-gateway.service") };

const host = (more = "", model = "provider: openrouter, default: a") => `
config: { model: { ${model} } }
env: { OPENROUTER_API_KEY: { secret: { pulumi: model } }, SEARCH_API_KEY: { secret: { pulumi: tool } } }
${more}`;
const secrets = { model: "model-key", tool: "tool-key" };
const shared = (more = "") => host(`profiles: { coder: { inheritEnv: [OPENROUTER_API_KEY] }, ${more} }`);
const server = (keys: string) => host(`mcpServers: { notes: { ${keys} } }`);
const canary = "canary: true\nrollout: { prompt: ping }";

const turns = (causes: Record<string, string>) => ({
  verify: [`waiting for an answer from ${Object.keys(causes).join(", ")}`],
  notes: Object.entries(causes).map(
    ([profile, cause]) => `an apply tests profile ${profile} with one real turn (${cause})`,
  ),
});
const serverTest = { verify: ["testing the MCP servers"], notes: ["MCP server notes of profile default"] };

const soaking = (soakSeconds: number) => ({ trial: { soakSeconds } });

export default [
  table("proof", proof, { after: [keys, services], was: host(), now: host(), secrets, earlier: { transitions } }, [
    { when: "it is the first apply", was: undefined, earlier: newUnit, then: turns({ default: "first apply" }) },
    { when: "nothing changed", earlier: {}, then: {} },
    { when: "only the unit changed", earlier: newUnit, then: {} },
    { when: "the manifest was lost, and a key is added", was: undefined, earlier: {}, then: {} },
    {
      when: "the model's key was rotated",
      oldSecrets: { ...secrets, model: "old" },
      then: turns({ default: "model" }),
    },
    { when: "a tool's key was rotated", oldSecrets: { ...secrets, tool: "old" }, then: {} },
    {
      when: "a hand edit of the key is undone",
      files: { [`${home}/.env`]: (text) => text.replace("model-key", "mine") },
      then: turns({ default: "model" }),
    },
    { when: "the model changed", now: host("", "provider: openrouter, default: b"), then: turns({ default: "model" }) },
    {
      when: "a variable that the config names was rotated",
      was: host("", 'provider: custom, default: a, api_key: "${SEARCH_API_KEY}"'),
      now: host("", 'provider: custom, default: a, api_key: "${SEARCH_API_KEY}"'),
      oldSecrets: { ...secrets, tool: "old" },
      then: turns({ default: "model" }),
    },
    {
      when: "the release changed",
      was: shared("off: { parked: true }"),
      now: shared("off: { parked: true }"),
      earlier: newRelease,
      then: turns({ default: "release", coder: "release" }),
    },
    { when: "the operator opts out", now: host("rollout: { proveKeys: false }"), earlier: newRelease, then: {} },
    { when: "the host leaves", earlier: newRelease, context: { leaving: true }, then: {} },
    {
      when: "a profile joins others",
      was: shared(),
      now: shared("writer: {}"),
      then: turns({ writer: "first apply" }),
    },
    { when: "the gateway becomes shared", now: shared(), then: turns({ default: "layout", coder: "first apply" }) },
    {
      when: "a profile gets a gateway of its own",
      was: shared("alone: {}"),
      now: shared("alone: { standalone: true }").replace(
        "config:",
        "hermes: { version: 0.21.0, method: pypi }\nconfig:",
      ),
      then: turns({ alone: "layout" }),
    },
    { when: "an MCP server is added", now: server("command: notes"), then: serverTest },
    { when: "it is added disabled", now: server("command: notes, enabled: false"), then: {} },
    {
      when: "its unit changed",
      was: server("command: notes"),
      now: server("command: notes"),
      earlier: newUnit,
      then: {},
    },
    {
      when: "a variable that it names was rotated",
      was: server('command: notes, args: ["${SEARCH_API_KEY}"]'),
      now: server('command: notes, args: ["${SEARCH_API_KEY}"]'),
      oldSecrets: { ...secrets, tool: "old" },
      then: serverTest,
    },
    {
      when: "a canary with a prompt changes",
      now: host(canary),
      earlier: newUnit,
      then: { verify: ["waiting for an answer from default"] },
    },
    {
      when: "its release changes, one turn serves both",
      now: host(canary),
      earlier: newRelease,
      then: turns({ default: "release" }),
    },
    {
      when: "the operator skips the canaries",
      now: host(canary),
      earlier: newUnit,
      context: { overrides: ["canaries"] },
      then: {},
    },
  ]),

  table("trial", trial, { now: soaking(60), earlier: newUnit }, [
    { when: "a canary changes", then: { verify: [expect.stringContaining("60s")] } },
    { when: "it has no soak", now: soaking(0), then: {} },
    { when: "nothing changed", earlier: {}, then: {} },
    { when: "the operator skips the canaries", context: { overrides: ["canaries"] }, then: {} },
    { when: "the host has no trial", now: {}, then: {} },
  ]),
];
