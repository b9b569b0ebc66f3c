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
  const types: unknown[] = Array.isArray(config.layer_types) ? config.layer_types : [];
  const queries = Number(field("num_attention_heads"));
  const size = field("head_dim") ?? Number(field("hidden_size")) / queries;
  const layers = indices(field("num_hidden_layers"), field("num_kv_shared_layers") ?? 0).flatMap((index): Layer[] => {
    const type = types[index];
    const isRecurrent = ["linear_attention", "mamba", "conv"].includes(type as string);
    if (type ? isRecurrent : !isNth(index, field("full_attention_interval"))) return [];
    const slides = type ? type === "sliding_attention" : !isNth(index, field("sliding_window_pattern"));
    const window = slides ? field("sliding_window") : undefined;
    return [{ heads: field("num_key_value_heads", index) ?? queries, key: size, value: size, window }];
  });
  const stretch = (isMap(config.rope_scaling) && Number(config.rope_scaling.factor)) || 1;
  const positions = field("max_position_embeddings");
  return checked({ trainedContext: positions && positions * stretch, layers });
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
