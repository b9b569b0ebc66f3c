import { keyProof } from "../../../components/rollout/host/key-proof.js";
import { trial } from "../../../components/rollout/host/trial.js";
import { keys } from "../../../components/settings/host/keys.js";
import { expect } from "vitest";
import { home, secret, table } from "../../support/planning.js";

const declared = {
  keys: { [`${home}/.env`]: { OPENAI_API_KEY: secret("model"), BOT_TOKEN: secret("bot") } },
  keyProof: { keys: { [home]: ["OPENAI_API_KEY"] } },
};
const secrets = { model: "model-key", bot: "bot-token" };

const canary = (soakSeconds: number, prompt?: { text: string }) => ({ trial: { soakSeconds, prompt } });
const change = { changes: [{ kind: "file", item: "/etc/motd", action: "add", cause: "pending" } as const] };
const soak = expect.stringContaining("60s");

export default [
  table("keyProof", keyProof, { after: [keys], was: declared, now: declared, secrets }, [
    { when: "the key is the host's first", was: undefined, then: {} },
    { when: "nothing changed", then: {} },
    {
      when: "the model's key was rotated",
      oldSecrets: { ...secrets, model: "old-key" },
      then: { verify: ["proving the new OPENAI_API_KEY with a turn"], notes: ["counts only after a real turn"] },
    },
    { when: "another secret was rotated", oldSecrets: { ...secrets, bot: "old-token" }, then: {} },
    {
      when: "a hand edit of the key is undone",
      files: { [`${home}/.env`]: (text) => text.replace("model-key", "mine") },
      then: {},
    },
  ]),

  table("trial", trial, { now: canary(60, { text: "ping" }), earlier: change }, [
    { when: "a canary changes", then: { verify: ["asking the test prompt", soak] } },
    { when: "it has no test prompt", now: canary(60), then: { verify: [soak] } },
    { when: "it has no soak", now: canary(0, { text: "ping" }), then: { verify: ["asking the test prompt"] } },
    { when: "nothing changed", earlier: {}, then: {} },
    { when: "the operator skips the canaries", context: { overrides: ["canaries"] }, then: {} },
    { when: "the host has no trial", now: {}, then: {} },
  ]),
];
