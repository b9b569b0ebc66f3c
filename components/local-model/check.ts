import type { HostSpec } from "../spec/feature.js";
import { under, type Refuse } from "../spec/refuse.js";
import { engineOf, usesLocalModel, type LocalModelSpec } from "./schema.js";
import { fileNamesOf, ggufPart } from "./weights.js";
import { mlxBits } from "./host/cache-types.js";

export function checkLocalModel(host: HostSpec, refuse: Refuse): void {
  if (!host.localModel) return;
  checkEngine(host.localModel, host.platform, under(refuse, "localModel"));

  const profiles = Object.entries(host.profiles).filter(([, profile]) => usesLocalModel(host, profile));
  const users = [{ at: [], ...host }, ...profiles.map(([name, profile]) => ({ at: ["profiles", name], ...profile }))];
  for (const { at } of users.filter(({ env }) => "CUSTOM_BASE_URL" in env)) {
    refuse([...at, "env", "CUSTOM_BASE_URL"], "would send Hermes elsewhere than to localModel; set it to null");
  }
}

export function checkEngine(spec: LocalModelSpec, platform: string, refuse: Refuse): void {
  if (engineOf(spec, platform) === "llama.cpp") checkLlamaCpp(spec, platform, refuse);
  else if (platform === "darwin-arm64") checkMlx(spec, refuse);
  else refuse(["engine"], `is mlx, which needs Apple silicon, and this host is ${platform}; use llama.cpp`);
}

function checkLlamaCpp({ llamaCpp, model }: LocalModelSpec, platform: string, refuse: Refuse): void {
  if (!llamaCpp) refuse(["llamaCpp"], "is needed to pin llama.cpp, the engine of this host; give its tag and sha256");
  else if (!llamaCpp.tag && !llamaCpp.url) refuse(["llamaCpp", "tag"], "is needed, unless url names an archive");
  else if (typeof llamaCpp.sha256 !== "string" && !llamaCpp.sha256[platform]) {
    refuse(["llamaCpp", "sha256", platform], "is needed, because that is this host's platform");
  }

  const names = fileNamesOf(model);
  const parts = Number(ggufPart.exec(typeof model.sha256 === "string" ? model.url : (names[0] ?? ""))?.[2] ?? 1);
  if (names.length === 0 || names.some((name) => !name.endsWith(".gguf"))) {
    refuse(["model", "sha256"], "must pin a GGUF model, because this host's engine is llama.cpp");
  } else if (names.length !== parts) {
    const expected = parts > 1 ? `all ${parts} parts by name, with their folder as url` : "one GGUF model";
    refuse(["model", "sha256"], `must pin ${expected}`);
  }
}

function checkMlx({ engine, mlx, model, cacheType }: LocalModelSpec, refuse: Refuse): void {
  const why = engine ? "the engine is mlx" : "a batch workload on Apple silicon gets MLX, unless engine is llama.cpp";
  const names = fileNamesOf(model);
  if (!mlx) refuse(["mlx"], `is needed, with its requirements: ${why}`);
  if (!names.includes("config.json") || !names.some((name) => name.endsWith(".safetensors"))) {
    refuse(["model", "sha256"], `must pin a folder's files by name, with config.json and the .safetensors: ${why}`);
  }
  if (cacheType !== "f16" && !mlxBits[cacheType]) refuse(["cacheType"], `must be f16, q8_0 or q4_0: ${why}`);
}
