import * as z from "zod";
import { localPath } from "../profiles/schema.js";
import { platforms } from "../spec/account.js";
import { downloadSource, duration, sha256 } from "../spec/fields.js";
import { cacheTypes } from "./host/cache-types.js";
import { leastContext } from "./host/fit.js";

const fileName = z.string().regex(/^\w[\w.+-]*$/, "must be a plain file name, with no folder");

const modelSchema = z.strictObject({
  url: downloadSource.describe("A GGUF file, or a folder of files: a URL, or a path on the host."),
  sha256: z
    .union([sha256, z.record(fileName, sha256)])
    .describe("The file's hash. For a folder, the hash of each file by name: an MLX model, or a GGUF in parts."),
});

const hashByPlatform = Object.fromEntries(platforms.map((one) => [one, sha256.optional().describe(`For ${one}.`)]));

const llamaCppSchema = z.strictObject({
  tag: z
    .string()
    .regex(/^b\d+$/, "must be a tag of llama.cpp, such as b9222")
    .optional()
    .describe("The release to download from upstream."),
  url: downloadSource.optional().describe("An archive shaped like upstream's, in its place: a GPU build, or a mirror."),
  sha256: z.union([sha256, z.strictObject(hashByPlatform)]).describe("The archive's hash, or one for each platform."),
});

const mlxSchema = z.strictObject({
  requirements: localPath.describe("A file in the project that pins `mlx-lm` and all that it needs by hash."),
});

export const localModelSchema = z.strictObject({
  model: modelSchema.describe("The weights, pinned by checksum."),
  workload: z
    .enum(["interactive", "batch"])
    .default("interactive")
    .describe("Chooses the engine: MLX for `batch` on Apple silicon, and otherwise llama.cpp."),
  engine: z.enum(["llama.cpp", "mlx"]).optional().describe("Overrides the choice that `workload` makes."),
  llamaCpp: llamaCppSchema.optional().describe("The build of llama.cpp, for hosts with that engine."),
  mlx: mlxSchema.optional().describe("The build of MLX, for hosts with that engine."),
  context: z
    .int()
    .min(leastContext, `must be at least ${leastContext} tokens, because Hermes refuses a model with less`)
    .max(2 ** 24)
    .default(65_536)
    .describe("How many tokens a conversation may hold."),
  cacheType: z.enum(cacheTypes).default("f16").describe("The KV cache. `q8_0` halves it; `q4_0` halves that."),
  spareGiB: z.number().min(0).default(2).describe("Memory that the model and its KV cache must leave for all else."),
  port: z.int().min(1024).max(65_535).default(9931).describe("Where it listens, on 127.0.0.1 only."),
  readyWithin: duration.default("5m").describe("How long it has to produce a token before a change is rolled back."),
});

export const localModelShape = {
  localModel: localModelSchema.optional().describe("A model that this host serves itself, and that Hermes then uses."),
};

export type LocalModelSpec = z.output<typeof localModelSchema>;

/** llama.cpp starts an answer sooner, and MLX finishes a long one sooner. */
export function engineOf({ engine, workload }: LocalModelSpec, platform: string): "llama.cpp" | "mlx" {
  return engine ?? (workload === "batch" && platform === "darwin-arm64" ? "mlx" : "llama.cpp");
}

export function baseUrlOf({ port }: Pick<LocalModelSpec, "port">): string {
  return `http://127.0.0.1:${port}/v1`;
}

const choosingKeys = ["provider", "default", "base_url"];

/** The default profile always uses it. A named profile does unless its `config.model` names a model or provider. */
export function usesLocalModel(host: { localModel?: object }, profile?: { config: Record<string, unknown> }): boolean {
  const own = profile?.config.model ?? {};
  return host.localModel !== undefined && typeof own === "object" && !choosingKeys.some((key) => key in own);
}
