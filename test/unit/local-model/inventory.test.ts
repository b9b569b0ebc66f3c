import { expect, test } from "vitest";
import { targetIn } from "../../../components/declare.js";
import { box, complaints, load } from "../inventory/project.js";

const sha256 = "a".repeat(64);
const gguf = { url: "https://example.net/Qwen-Q4_K_M.gguf?download=true", sha256 };
const folder = (...names) => ({
  url: "https://example.net/qwen/",
  sha256: Object.fromEntries(names.map((name) => [name, sha256])),
});
const llama = { model: gguf, llamaCpp: { tag: "b9222", sha256 } };
const mlx = { model: folder("config.json", "model.safetensors"), mlx: { requirements: "mlx.txt" } };
const apple = { platform: "darwin-arm64" };
const parts = ["q-00001-of-00002.gguf", "q-00002-of-00002.gguf"];

function files(localModel, more = {}) {
  const lines = Object.entries({ localModel, ...more }).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  return { "inventory/fleet.yaml": box(lines.join("\n")), "mlx.txt": "mlx-lm==0.32.0" };
}

function declared(...args) {
  const inventory = load(files(...args));
  return targetIn(inventory, inventory.hosts[0]);
}

function modelIn({ keys }, folder) {
  const owned = Object.entries(keys[`/home/agent/.hermes${folder}/config.yaml`]);
  return Object.fromEntries(owned.filter(([key]) => key.startsWith("model")));
}

test.for([
  ["MLX on Intel", { ...mlx, engine: "mlx" }, { platform: "darwin-x64" }, "needs Apple silicon"],
  ["MLX on Linux", { ...mlx, engine: "mlx" }, {}, "needs Apple silicon"],
  ["a short context", { ...llama, context: 32_768 }, {}, "Hermes refuses a model with less"],
  ["a model with no hash", { ...llama, model: { url: gguf.url } }, {}, "model.sha256"],
  ["an unpinned engine", { model: gguf }, {}, "is needed to pin llama.cpp"],
  ["an engine with no source", { model: gguf, llamaCpp: { sha256 } }, {}, "unless url names an archive"],
  [
    "another platform's hash",
    { model: gguf, llamaCpp: { tag: "b1", sha256: { "darwin-x64": sha256 } } },
    {},
    "this host's platform",
  ],
  ["a GGUF for MLX", { ...mlx, model: gguf, workload: "batch" }, apple, "a batch workload on Apple silicon gets MLX"],
  ["an MLX model for llama.cpp", { ...llama, model: mlx.model }, apple, "must pin a GGUF model"],
  ["one part of a model", { ...llama, model: { url: `/m/${parts[0]}`, sha256 } }, {}, "all 2 parts"],
  ["a file outside the folder", { ...llama, model: folder("../a.gguf") }, {}, "plain file name"],
  ["a cache that MLX lacks", { ...mlx, engine: "mlx", cacheType: "q5_0" }, apple, "must be f16, q8_0 or q4_0"],
  ["missing requirements", { ...mlx, engine: "mlx", mlx: { requirements: "gone.txt" } }, apple, "mlx.requirements"],
  ["an address that wins over ours", llama, { env: { CUSTOM_BASE_URL: "http://a" } }, "would send Hermes elsewhere"],
  [
    "the API server's port",
    { ...llama, port: 8642 },
    { env: { API_SERVER_KEY: { secret: { env: "KEY" } } } },
    "is 8642, where api_server",
  ],
])("check refuses %s", ([, localModel, more, message]) => {
  expect(complaints(files(localModel, more)).join("\n")).toContain(message);
});

test.for([
  ["darwin-arm64", { ...llama }, "llama-b9222-bin-macos-arm64.tar.gz"],
  ["darwin-arm64", { ...mlx, workload: "batch" }, "mlx.txt"],
  ["darwin-arm64", { ...llama, workload: "batch", engine: "llama.cpp" }, "macos-arm64"],
  ["darwin-x64", { ...llama, workload: "batch" }, "macos-x64"],
  ["linux-arm64", { ...llama, workload: "batch" }, "download/b9222/llama-b9222-bin-ubuntu-arm64.tar.gz"],
])("the engine follows the platform and the workload: %s %#", ([platform, localModel, source]) => {
  const { server } = declared(localModel, { platform }).localModel;
  expect(server.url ?? server.requirements.source).toContain(source);
});

test("a model in parts is loaded by its first, and a new mirror keeps what is on the host", () => {
  const model = folder(...parts.toReversed());
  const { weights } = declared({ ...llama, model }).localModel;
  expect(weights.files[weights.main].url).toBe(`https://example.net/qwen/${parts[0]}`);
  const mirrored = declared({ ...llama, model: { ...model, url: "~/my?models" } }).localModel.weights;
  expect(mirrored.files[weights.main].url).toBe(`/home/agent/my?models/${parts[0]}`);
  expect(mirrored.folder).toBe(weights.folder);
});

test("it replaces the host's choice of model, and that of every profile which makes none of its own", () => {
  const target = declared(llama, {
    config: { model: { provider: "openrouter", default: "big", api_key: { secret: { env: "KEY" } }, max_tokens: 9 } },
    profiles: {
      plain: { config: { model: { max_tokens: 7 } } },
      cloud: { config: { model: { default: "bigger" } } },
      short: { config: { model: "biggest" } },
    },
  });
  const local = {
    "model.provider": "custom",
    "model.default": "Qwen-Q4_K_M",
    "model.base_url": "http://127.0.0.1:9931/v1",
    "model.api_mode": "chat_completions",
    "model.context_length": 65_536,
    "model.api_key": { issued: expect.objectContaining({ file: "/home/agent/.hermes-fleet/local-model/key" }) },
  };
  expect(modelIn(target, "")).toEqual({ ...local, "model.max_tokens": 9 });
  expect(modelIn(target, "/profiles/plain")).toEqual({ ...local, "model.max_tokens": 7 });
  expect(modelIn(target, "/profiles/short")).toEqual({ model: "biggest" });
  expect(modelIn(target, "/profiles/cloud")).toMatchObject({
    "model.provider": "openrouter",
    "model.default": "bigger",
  });
  expect(JSON.stringify(modelIn(target, "/profiles/cloud"))).not.toMatch(/127|KEY|65536|chat_completions/);
});

test("a change that restarts the server drains the gateway too, and no other does", () => {
  const gatewayWith = (keys) => declared({ ...llama, ...keys }).services["hermes-fleet-gateway.service"].restartOn;
  expect(gatewayWith({ cacheType: "q8_0" })).not.toBe(gatewayWith({}));
  expect(gatewayWith({ llamaCpp: { tag: "b1", sha256: "b".repeat(64) } })).not.toBe(gatewayWith({}));
  expect(gatewayWith({ spareGiB: 4, readyWithin: "1m" })).toBe(gatewayWith({}));
});
