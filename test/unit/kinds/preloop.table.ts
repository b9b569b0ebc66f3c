import { preloop } from "../../../components/preloop/host/kind.js";
import { keys } from "../../../components/settings/host/keys.js";
import type { Change } from "../../../src/converge/change.js";
import { home, secret, table } from "../../support/planning.js";

const [url, config, pin] = ["https://preloop.example.net", `${home}/config.yaml`, "preloop==1.0.0"];
const issuer = `Preloop at ${url}`;
const agent = "Preloop agent ns:box:default";

const enrolled = (more = {}) => ({
  keys: { [config]: {} },
  preloop: {
    default: { url, token: secret("account"), namespace: "ns", folder: home, packages: [pin], installEnv: {}, ...more },
  },
});
const credential = { id: "c1", name: "hermes-fleet-1", status: "active", key_prefix: "agt_1" };
const inDays = (days: number) => new Date(Date.now() + days * 86_400_000).toISOString();
const server = (credentials?: object[], state = "active") =>
  new Map([
    [
      "default",
      {
        agentId: "ns:box:default",
        fleet: "ours",
        models: ["small"],
        agent: credentials && { id: "a1", state, credentials, others: [] },
      },
    ],
  ]);
const tokenChange = (more: Partial<Change>) => ({
  changes: [
    { kind: "keys", item: config, action: "change", cause: "edited", at: ["keys", config, "copy"], ...more } as Change,
  ],
});
const packages = (state: string) => ({ sum_packages: `at-1 current ${state} ${pin}\n` });
const mints = ["enrolling profile default in Preloop"];
const installs = "installing Preloop's plugin for profile default";
const tidies = ["removing old copies of Preloop's plugin"];

export default [
  table(
    "preloop",
    preloop,
    {
      after: [keys],
      now: enrolled(),
      applied: { preloop: { default: { folder: home, packages: pin } } },
      secrets: { account: "account-token" },
      files: { [config]: "preloop: { control: { bearer_token: agt_1_rest } }\n" },
      scripts: packages("whole"),
      answer: server([credential]),
    },
    [
      {
        when: "the profile is new to Preloop",
        applied: undefined,
        files: {},
        scripts: {},
        answer: server(),
        now: { ...enrolled(), keys: { [config]: { "preloop.control.bearer_token": { issued: { by: issuer } } } } },
        then: { changes: ["add Preloop's plugin (pending)"], stage: [installs, ...mints] },
      },
      { when: "nothing changed", then: {} },
      {
        when: "a change names this server as its issuer",
        earlier: tokenChange({ issuer, declared: "any words" }),
        then: { stage: mints },
      },
      {
        when: "a change only reads like one of this server's",
        earlier: tokenChange({ declared: `(secret issued by ${issuer})` }),
        then: {},
      },
      { when: "a change names another issuer", earlier: tokenChange({ issuer: "the host" }), then: {} },
      {
        when: "someone revoked the token",
        answer: server([]),
        then: { changes: [`change ${agent} (edited)`], stage: mints },
        changedPaths: ["~/.hermes/config.yaml"],
      },
      {
        when: "the token has 59 days left",
        answer: server([{ ...credential, expires_at: inDays(59) }]),
        then: { changes: [`change ${agent} (pending)`], stage: mints },
      },
      { when: "the token has 61 days left", answer: server([{ ...credential, expires_at: inDays(61) }]), then: {} },
      {
        when: "a token of ours is unused",
        answer: server([credential, { ...credential, id: "c2", key_prefix: "agt_2" }]),
        then: {
          changes: [`remove ${agent}: unused tokens (pending)`],
          tidy: ["revoking Preloop tokens that are no longer in use"],
        },
      },
      {
        when: "someone suspended the agent",
        answer: server([credential], "suspended"),
        then: { postponed: [`change ${agent} (edited)`], notes: ["until it is resumed in Preloop"] },
      },
      {
        when: "another fleet has enrolled this name",
        files: {},
        answer: server([{ ...credential, name: "hermes-fleet-1-of-theirs" }]),
        then: { refusals: ["has a token from another fleet"] },
      },
      {
        when: "the account lacks the model",
        now: enrolled({ model: "large" }),
        then: { refusals: ["has no model large"] },
      },
      {
        when: "the plugin's version changed",
        now: enrolled({ packages: ["preloop==2.0.0"] }),
        then: { changes: ["change Preloop's plugin (pending)"], stage: [installs], tidy: tidies },
        changedPaths: ["~/.hermes/plugins"],
      },
      {
        when: "someone edited the plugin",
        scripts: packages("damaged"),
        then: { changes: ["change Preloop's plugin (edited)"], stage: [installs], tidy: tidies },
      },
      {
        when: "it left the inventory",
        now: {},
        then: {
          changes: ["remove Preloop's plugin (pending)"],
          writes: ["delete ~/.hermes-fleet/preloop/default/current"],
          tidy: tidies,
          notes: ["is no longer gated by Preloop"],
        },
      },
    ],
  ),
];
