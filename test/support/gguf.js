// Writes the header of a GGUF file, by the format's specification, for models that have no weights.
const [uint32, bool, string, array] = [4, 7, 8, 9];

const word = (value) => Buffer.from(Uint32Array.of(value).buffer);
const long = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const typeOf = (value) => ({ number: uint32, boolean: bool, string, object: array })[typeof value];

function encoded(value) {
  if (typeof value === "string") return Buffer.concat([long(Buffer.byteLength(value)), Buffer.from(value)]);
  if (Array.isArray(value)) return Buffer.concat([word(typeOf(value[0])), long(value.length), ...value.map(encoded)]);
  return typeof value === "boolean" ? Buffer.of(Number(value)) : word(value);
}

export function ggufOf(metadata) {
  const entries = Object.entries(metadata).map(([key, value]) => [encoded(key), word(typeOf(value)), encoded(value)]);
  return Buffer.concat([Buffer.from("GGUF"), word(3), long(0), long(entries.length), ...entries.flat()]);
}

export function metadataOf(architecture, fields) {
  const named = Object.entries(fields).map(([name, value]) => [`${architecture}.${name}`, value]);
  return { "general.architecture": architecture, ...Object.fromEntries(named) };
}

/** Qwen3.5-9B: 8 of its 32 layers keep a cache. */
export const qwen = metadataOf("qwen35", {
  context_length: 262_144,
  block_count: 32,
  embedding_length: 4096,
  full_attention_interval: 4,
  "attention.head_count": 16,
  "attention.head_count_kv": 4,
  "attention.key_length": 256,
  "attention.value_length": 256,
});

/** The same model in a `config.json`. */
export const qwenConfig = {
  text_config: {
    max_position_embeddings: 262_144,
    num_hidden_layers: 32,
    hidden_size: 4096,
    layer_types: Array.from({ length: 32 }, (_, index) => (index % 4 === 3 ? "full_attention" : "linear_attention")),
    num_attention_heads: 16,
    num_key_value_heads: 4,
    head_dim: 256,
  },
};
