import { localModel } from "../../../components/local-model/host/kind.js";
import { modelProof } from "../../../components/local-model/host/proof.js";
import { fleet, table } from "../../support/planning.js";

const GiB = 2 ** 30;
const store = `${fleet}/local-model`;
const key = `${store}/key`;
const declared = (weights: string) =>
  ({
    localModel: {
      server: { folder: `${store}/server` },
      weights: { folder: `${store}/${weights}`, files: {} },
      demand: { context: 64_000, spareGiB: 2 },
    },
  }) as never;
const seal = "a".repeat(64);
const memory = (size: number) => ({ meminfo: `${size * GiB}\n` });
const installed = {
  [`read_seal ${store}/server`]: seal,
  [`head -c 1000000 ${store}/small`]: JSON.stringify({ format: 1, bytes: 4 * GiB, layers: [] }),
  [`read_seal ${store}/small`]: seal,
  ...memory(16),
};
const applied = { localModel: { [`${store}/server`]: seal, [`${store}/small`]: seal } };
const [fetches, installs] = ["checking the model", "installing MLX"];
const tidy = ["clearing away unused models and servers"];
const at = (name: string) => `~/.hermes-fleet/local-model/${name}`;

const proof = (port: number) => ({
  modelProof: { service: "model.service", port, model: "m", readyWithinSeconds: 60 },
});
const server = (action: "start" | "restart") => ({ transitions: [{ name: "model.service", action }] });
const listening = { "/health": true as const };
const verify = ["waiting for the model to produce a token"];

export default [
  table(
    "localModel",
    localModel,
    { applied, now: declared("small"), files: { [key]: "b".repeat(64) }, scripts: installed },
    [
      {
        when: "the host is new",
        applied: undefined,
        files: {},
        scripts: memory(16),
        then: {
          changes: ["server", "small", "key"].map((name) => `add ${at(name)} (pending)`),
          prepare: [fetches, installs],
          stage: ["making the local model's key"],
          tidy,
        },
      },
      { when: "nothing changed", then: { tidy }, changedPaths: [] },
      {
        when: "someone altered the weights",
        scripts: { ...installed, [`read_seal ${store}/small`]: "changed" },
        then: { changes: [`change ${at("small")} (edited)`], prepare: [fetches], tidy },
      },
      {
        when: "others can read the key",
        files: { [key]: { text: "b".repeat(64), mode: "644" } },
        applied: { localModel: { ...applied.localModel, [key]: "hash" } },
        then: { changes: [`change ${at("key")} (edited)`], stage: ["making the local model's key"], tidy },
      },
      {
        when: "the model changed",
        now: declared("large"),
        scripts: { [`read_seal ${store}/server`]: seal, ...memory(16) },
        then: {
          changes: [`add ${at("large")} (pending)`, `remove ${at("small")} (pending)`],
          prepare: [fetches],
          tidy,
        },
      },
      {
        when: "the model does not fit",
        scripts: { ...installed, ...memory(5) },
        then: { refusals: ["the model will not fit in memory"], tidy },
      },
      {
        when: "it left the inventory",
        now: {},
        scripts: {},
        then: { changes: [`remove ${at("server")} (pending)`, `remove ${at("small")} (pending)`], tidy },
      },
    ],
  ),

  table("modelProof", modelProof, { was: proof(8080), now: proof(8080) }, [
    { when: "the server starts", earlier: server("start"), then: { verify } },
    { when: "the server keeps running", scripts: listening, then: {} },
    { when: "the server restarts on its own port", earlier: server("restart"), scripts: listening, then: { verify } },
    {
      when: "another program has the port",
      earlier: server("start"),
      scripts: listening,
      then: { verify, refusals: ["another program listens on port 8080"] },
    },
    {
      when: "the server moves to a port that is taken",
      now: proof(9090),
      earlier: server("restart"),
      scripts: listening,
      then: { verify, refusals: ["another program listens on port 9090"] },
    },
  ]),
];
