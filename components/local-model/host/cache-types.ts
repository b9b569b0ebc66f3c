/** What 32 values of a KV cache take, in each of llama.cpp's types. */
export const bytesPerBlock = {
  f32: 128,
  f16: 64,
  bf16: 64,
  q8_0: 34,
  q5_1: 24,
  q5_0: 22,
  q4_1: 20,
  q4_0: 18,
  iq4_nl: 18,
};

export const valuesPerBlock = 32;

export type CacheType = keyof typeof bytesPerBlock;

export const cacheTypes = Object.keys(bytesPerBlock) as CacheType[];

export const isQuantised = (type: CacheType): boolean => bytesPerBlock[type] < bytesPerBlock.f16;

/** MLX's `--kv-bits` for the types that it has. With groups of 64 values, they take just what llama.cpp's do. */
export const mlxBits: Partial<Record<CacheType, number>> = { q8_0: 8, q4_0: 4 };
export const mlxGroup = 64;
