// What a model's own metadata says about the memory that it needs.
import * as z from "zod";
import { isMap } from "../../../src/json.js";

const count = z.number().nonnegative();

/** A layer that keeps a KV cache. `key` and `value` count values per head; `window` bounds its tokens. */
const layerSchema = z.object({ heads: count, key: count, value: count, window: count.optional() });

export const shapeSchema = z.object({ trainedContext: count.optional(), layers: z.array(layerSchema) });

export type Layer = z.infer<typeof layerSchema>;
export type Shape = z.infer<typeof shapeSchema>;

type Field = (name: string, layer?: number) => number | undefined;

const mostLayers = 4096;

/** Every nth layer sees the whole context, and the others a window. These models' GGUF files do not say so. */
const fullEvery: Partial<Record<string, number>> = { gemma2: 2, "gpt-oss": 2, cohere2: 4, gemma3n: 5, gemma3: 6 };

export function shapeOfGguf(metadata: Record<string, unknown>): Shape {
  const architecture = String(metadata["general.architecture"]);
  const field = fieldsOf((name) => metadata[`${architecture}.${name}`]);
  const pattern = metadata[`${architecture}.attention.sliding_window_pattern`] ?? fullEvery[architecture];
  const uncached = (field("attention.shared_kv_layers") ?? 0) + (field("nextn_predict_layers") ?? 0);
  const layers = indices(field("block_count"), uncached).flatMap((index): Layer[] => {
    const queries = field("attention.head_count", index) ?? 0;
    const heads = field("attention.head_count_kv", index) ?? queries;
    if (heads === 0 || !isNth(index, field("full_attention_interval"))) return [];
    const slides = Array.isArray(pattern) ? Boolean(pattern[index]) : !isNth(index, Number(pattern));
    const size = (name: string): number =>
      (slides ? field(`${name}_swa`) : undefined) ?? field(name) ?? Number(field("embedding_length")) / queries;
    const window = slides ? field("attention.sliding_window") : undefined;
    return [{ heads, key: size("attention.key_length"), value: size("attention.value_length"), window }];
  });
  return checked({ trainedContext: field("context_length"), layers });
}

/** From the `config.json` of an MLX model. */
export function shapeOfConfig(whole: Record<string, unknown>): Shape {
  const config = isMap(whole.text_config) ? whole.text_config : whole;
  const field = fieldsOf((name) => config[name]);
  const types = layerTypesOf(config);
  const queries = Number(field("num_attention_heads"));
  const size = field("head_dim") ?? Number(field("hidden_size")) / queries;
  const count = field("num_hidden_layers") ?? types.length;
  const layers = indices(count, field("num_kv_shared_layers") ?? 0).flatMap((index): Layer[] => {
    const type = types[index];
    const every = field("full_attention_interval") ?? field("layer_group_size");
    if (type ? keepNoCache.includes(type) : !isNth(index, every)) return [];
    if (field("kv_lora_rank")) return [latentLayer(field, String(config.model_type))];
    const slides = type ? type === "sliding_attention" : !isNth(index, field("sliding_window_pattern"));
    const window = slides ? field("sliding_window") : undefined;
    return [{ heads: field("num_key_value_heads", index) ?? queries, key: size, value: size, window }];
  });
  const rope = isMap(config.rope_scaling) ? config.rope_scaling : {};
  const positions = field("max_position_embeddings");
  // A config that names its original length may have the stretched one as its maximum already.
  const stretched = (Number(rope.original_max_position_embeddings) || positions || 0) * (Number(rope.factor) || 1);
  const isWhole = (rope.rope_type ?? rope.type) === "llama3";
  return checked({ trainedContext: positions && (isWhole ? positions : Math.max(positions, stretched)), layers });
}

/** Layers whose state does not grow with the conversation. The letters are those of `hybrid_override_pattern`. */
const keepNoCache = ["linear_attention", "mamba", "conv", "mlp", "moe", "M", "-", "E"];

function layerTypesOf(config: Record<string, unknown>): string[] {
  const { linear_attn_config: linear, num_hidden_layers: layers } = config;
  if (isMap(linear) && Array.isArray(linear.kda_layers)) {
    const { kda_layers: numbers } = linear;
    return indices(Number(layers), 0).map((index) => (numbers.includes(index + 1) ? "linear_attention" : "attention"));
  }
  const types = config.hybrid_override_pattern ?? config.layers_block_type ?? config.layer_types;
  return typeof types === "string" ? [...types] : Array.isArray(types) ? types.map(String) : [];
}

/** Latent attention keeps one compressed vector for each token, except in the models that MLX expands first. */
function latentLayer(field: Field, model: string): Layer {
  const size = (name: string): number => field(name) ?? 0;
  if (!["deepseek_v2", "minicpm3", "youtu_llm"].includes(model)) {
    return { heads: 1, key: size("kv_lora_rank") + size("index_head_dim"), value: size("qk_rope_head_dim") };
  }
  const heads = size("num_attention_heads");
  const value = field("v_head_dim") ?? size("hidden_size") / heads;
  return { heads, key: size("qk_nope_head_dim") + size("qk_rope_head_dim"), value };
}

/** A field is one number for all layers, or a list with one for each. */
function fieldsOf(read: (name: string) => unknown): Field {
  return (name, layer = 0) => {
    const found = read(name);
    const value: unknown = Array.isArray(found) ? found[layer] : found;
    return typeof value === "number" || typeof value === "bigint" ? Number(value) : undefined;
  };
}

function indices(layers: number | undefined, withoutLast: number): number[] {
  if (!layers || layers > mostLayers) throw new Error("it does not say how many layers it has");
  return Array.from({ length: layers - withoutLast }, (_, index) => index);
}

const isNth = (index: number, every?: number): boolean => !every || (index + 1) % every === 0;

function checked(shape: Shape): Shape {
  if (!shapeSchema.safeParse(shape).success) throw new Error("it does not give the size of its attention heads");
  return shape;
}
