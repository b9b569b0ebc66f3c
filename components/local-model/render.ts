import type { Items, Machine } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { fingerprint } from "../../src/hash.js";
import { findProject } from "../../src/project.js";
import { templateFile } from "../../src/templates.js";
import { renderService } from "../service/render.js";
import type { Service } from "../service/service.js";
import { combine } from "../spec/combine.js";
import type { Place } from "../spec/feature.js";
import { seconds } from "../spec/fields.js";
import { readText } from "../spec/project-files.js";
import { isQuantised, mlxBits } from "./host/cache-types.js";
import { keyPath } from "./host/key.js";
import { storeOf } from "./host/kind.js";
import { weightsPath, type Server, type Weights } from "./host/steps.js";
import { engineOf, type LocalModelSpec } from "./schema.js";
import { fileNamesOf, filesOf, modelNameOf, sourceOf } from "./weights.js";

const upstreamTargets: Record<Machine["platform"], string> = {
  "darwin-arm64": "macos-arm64",
  "darwin-x64": "macos-x64",
  "linux-x64": "ubuntu-x64",
  "linux-arm64": "ubuntu-arm64",
};

/** Enough cache to restore a conversation after a side request. llama.cpp's default is 8 GiB. */
const promptCacheMiB = 512;

export function localModel(
  { localModel: spec, parked }: { localModel?: LocalModelSpec; parked?: boolean },
  place: Omit<Place, "hermesHome">,
): Items {
  if (!spec) return {};
  const { machine } = place;
  const { context, cacheType, spareGiB, port } = spec;
  const isMlx = engineOf(spec, machine.platform) === "mlx";
  const store = storeOf(layoutOf(machine));
  const server = isMlx ? mlx(spec, store, place.root) : llamaCpp(spec, store, machine);
  const files = filesOf(spec.model, machine.home);
  const weights: Weights = {
    folder: `${store}/model-${fingerprint(spec.model.sha256)}`,
    files,
    main: isMlx ? "config.json" : fileNamesOf(spec.model)[0]!,
  };
  const model = modelNameOf(spec, machine.platform);
  const key = keyPath(layoutOf(machine));
  const gate = `${layoutOf(machine).root}/programs/require-key.py`;
  const definition: Service = {
    name: "local-model",
    setting: "localModel",
    description: "The local model of Hermes Agent",
    command: [
      ...(isMlx
        ? [`${server.folder}/venv/bin/python`, gate, key, ...mlxCommand(spec, server, weights)]
        : [...llamaCommand(spec, server, weights, model), "--api-key-file", key]),
      ...["--host", "127.0.0.1", "--port", `${port}`],
    ],
    workingDirectory: machine.home,
    // MLX would download and load any model that a request names. To list models it needs a cache folder that exists.
    environment: isMlx ? { HF_HUB_OFFLINE: "1", HF_HUB_CACHE: weightsPath(weights) } : {},
    // launchd would otherwise throttle its CPU and disk, as it does a background job's.
    launchd: { ProcessType: "Interactive" },
    watches: [server.folder, weights.folder, key],
  };
  const unit = renderService(definition, place);
  const service = combine([unit, isMlx ? { files: { [gate]: templateFile("600", "require-key.py", {}) } } : {}]);
  if (parked) return { ...service, localModel: { server, weights } };
  return {
    ...service,
    localModel: { server, weights, demand: { context, spareGiB, cacheType, ...(isMlx && { isMlx }) } },
    modelProof: {
      service: Object.keys(service.services!)[0]!,
      port,
      model,
      ...(isMlx ? { isMlx } : { context }),
      readyWithinSeconds: seconds(spec.readyWithin),
    },
  };
}

function llamaCpp(spec: LocalModelSpec, store: string, { platform, home }: Machine): Server {
  const { tag, url, sha256: hashes } = spec.llamaCpp!;
  const sha256 = typeof hashes === "string" ? hashes : hashes[platform]!;
  const releases = "https://github.com/ggml-org/llama.cpp/releases/download";
  return {
    folder: `${store}/llama.cpp-${fingerprint(sha256)}`,
    url: url ? sourceOf(url, home) : `${releases}/${tag}/llama-${tag}-bin-${upstreamTargets[platform]}.tar.gz`,
    sha256,
  };
}

function llamaCommand(spec: LocalModelSpec, server: Server, weights: Weights, name: string): string[] {
  const { context, cacheType } = spec;
  return [
    `${server.folder}/bin/llama-server`,
    ...["--model", `${weightsPath(weights)}/${weights.main}`, "--alias", name],
    // Slots divide the context between them.
    ...["--ctx-size", `${context}`, "--parallel", "1"],
    ...["--cache-type-k", cacheType, "--cache-type-v", cacheType],
    ...["--flash-attn", isQuantised(cacheType) ? "on" : "auto"],
    ...["--cache-ram", `${promptCacheMiB}`, "--no-webui", "--no-slots"],
  ];
}

function mlx(spec: LocalModelSpec, store: string, root = findProject()): Server {
  const source = spec.mlx!.requirements;
  const { sha256 } = readText(root, source);
  return { folder: `${store}/mlx-${fingerprint(sha256)}`, requirements: { source, sha256 } };
}

function mlxCommand({ context, port, cacheType }: LocalModelSpec, server: Server, weights: Weights): string[] {
  const bits = mlxBits[cacheType];
  return [
    `${server.folder}/venv/bin/mlx_lm.server`,
    ...["--model", weightsPath(weights)],
    // MLX's defaults end an answer at 512 tokens, keep ten whole caches, and let any web page in.
    ...["--max-tokens", `${context}`, "--prompt-cache-size", "1", "--allowed-origins", `http://127.0.0.1:${port}`],
    ...(bits ? ["--kv-bits", `${bits}`] : []),
  ];
}
