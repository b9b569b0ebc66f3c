import fc from "fast-check";
import { expect, test } from "vitest";
import { cacheTypes } from "../../../components/local-model/host/cache-types.js";
import { cacheBytes, refusalOf } from "../../../components/local-model/host/fit.js";
import { pieceOf } from "../../../components/local-model/host/measure.js";
import { shapeOfConfig, shapeOfGguf } from "../../../components/local-model/host/metadata.js";
import { metadataOf, qwen, qwenConfig } from "../../support/gguf.js";

const GiB = 2 ** 30;
const facts = (more = {}) => ({ format: 1, bytes: 5.3 * GiB, ...shapeOfGguf(qwen), ...more });

test.for([
  ["f16", 4],
  ["q8_0", 2.125],
  ["q4_0", 1.125],
])("Qwen3.5-9B at 131072 tokens has a %s cache of %d GiB, in either format", ([type, size]) => {
  for (const { layers } of [shapeOfGguf(qwen), shapeOfConfig(qwenConfig)]) {
    expect(cacheBytes(layers, 131_072, type)).toBe(size * GiB);
  }
});

const plain = { block_count: 6, embedding_length: 512, "attention.head_count": 4 };
const window = { "attention.sliding_window": 1024 };
const [full, sliding] = [65_536, 1024 + 512];

test.for([
  ["every head of a dense model", "llama", {}, 6 * 4 * full],
  ["grouped heads", "llama", { "attention.head_count_kv": 2n }, 6 * 2 * full],
  ["no recurrent layer", "jamba", { "attention.head_count_kv": [0, 0, 2, 0, 0, 1] }, 3 * full],
  ["nothing without attention", "mamba", { "attention.head_count": 0 }, 0],
  ["no layer that shares a cache", "any", { "attention.shared_kv_layers": 2 }, 4 * 4 * full],
  ["the windows that an architecture implies", "gemma3", window, 4 * (full + 5 * sliding)],
  ["whole layers, if it cannot tell which slide", "phi3", window, 6 * 4 * full],
  [
    "the windows that are listed",
    "any",
    { ...window, "attention.sliding_window_pattern": [true, true, false, true, true, false] },
    4 * (2 * full + 4 * sliding),
  ],
])("the estimate counts %s", ([, architecture, fields, headTokens]) => {
  const { layers } = shapeOfGguf(metadataOf(architecture, { ...plain, ...fields }));
  expect(cacheBytes(layers, full)).toBe(headTokens * (128 + 128) * 2);
});

test("metadata that lacks a size is an error, and never an estimate of nothing", () => {
  expect(() => shapeOfGguf({})).toThrow("how many layers");
  expect(() => shapeOfConfig({ num_hidden_layers: 2 })).toThrow("attention heads");
  expect(() => shapeOfGguf(metadataOf("llama", { block_count: 2, "attention.head_count": 2 }))).toThrow("heads");
});

test.for([
  [{}, { context: 131_072, cacheType: "f16" }, 10, /set context: 88320 \(8 GiB in all\), cacheType: q8_0 \(7.42 GiB/],
  [{}, { context: 131_072, cacheType: "f16" }, 8, /set cacheType: q4_0 with context: 81408 \(6 GiB in all\)\.$/],
  [{}, { context: 131_072 }, 10, /set context: 88320 \(8 GiB in all\)\.$/],
  [{}, { context: 65_536, cacheType: "f16" }, 4, /choose a smaller model: this one needs 5.85 GiB/],
  [{ trainedContext: 8192 }, { context: 65_536 }, 64, /trained for 8192[^]*choose another model/],
  [{ trainedContext: 100_000 }, { context: 131_072 }, 64, /context to 100000 or less/],
  [{ layers: [{ heads: 1, key: 80, value: 80 }] }, { context: 65_536, cacheType: "q8_0" }, 64, /cannot be q8_0/],
])("a refusal says what to do: %j %j in %d GiB", ([model, demand, memory, advice]) => {
  expect(refusalOf(facts(model), { spareGiB: 2, ...demand }, memory * GiB)?.message).toMatch(advice);
});

test("whatever a refusal advises is accepted", () => {
  const demands = fc.record({
    context: fc.integer({ min: 64_000, max: 262_144 }),
    cacheType: fc.constantFrom(...cacheTypes),
    spareGiB: fc.constant(2),
  });
  let followed = 0;
  fc.assert(
    fc.property(demands, fc.integer({ min: 7, max: 14 }), (demand, memory) => {
      const next = refusalOf(facts(), demand, memory * GiB)?.next ?? "";
      for (const [, type, context] of next.matchAll(/(?:cacheType: (\w+))?(?: with )?(?:context: (\d+))? \(/g)) {
        const advised = { ...demand, cacheType: type ?? demand.cacheType, context: Number(context ?? demand.context) };
        expect(advised.context).toBeGreaterThanOrEqual(64_000);
        expect(refusalOf(facts(), advised, memory * GiB)).toBeUndefined();
        followed++;
      }
    }),
    { seed: 9 },
  );
  expect(followed).toBeGreaterThan(20);
});

test("a piece of a file is the same behind redirects, whether or not its server knows ranges", () => {
  const redirect = "HTTP/1.1 302 Found\r\nContent-Length: 7\r\n\r\n";
  const files = fc.uint8Array({ minLength: 10 }).map((bytes) => Buffer.concat([bytes, Buffer.from("\r\n\r\n")]));
  fc.assert(
    fc.property(files, fc.nat(9), fc.nat(30), fc.nat(2), (file, first, more, redirects) => {
      const piece = file.subarray(first, first + more + 1);
      for (const [headers, body] of [
        [`HTTP/2 206\r\ncontent-length: ${piece.length}\r\ncontent-range: bytes ${first}-1/${file.length}`, piece],
        [`HTTP/1.0 200 OK\r\nContent-Length: ${file.length}`, file],
      ]) {
        const answer = Buffer.concat([Buffer.from(`${redirect.repeat(redirects)}${headers}\r\n\r\n`), body]);
        expect(pieceOf(answer, first, first + more)).toEqual({ bytes: piece, size: file.length });
      }
    }),
    { seed: 9 },
  );
});

test.for([
  [131_072, { rope_type: "llama3", factor: 32, original_max_position_embeddings: 8192 }, 131_072],
  [163_840, { type: "yarn", factor: 40, original_max_position_embeddings: 4096 }, 163_840],
  [32_768, { type: "yarn", factor: 4, original_max_position_embeddings: 32_768 }, 131_072],
  [32_768, { type: "linear", factor: 4 }, 131_072],
])("%d positions with the scaling %j are a context of %d", ([max_position_embeddings, rope_scaling, context]) => {
  const config = { num_hidden_layers: 1, num_attention_heads: 1, head_dim: 64, max_position_embeddings, rope_scaling };
  expect(shapeOfConfig(config).trainedContext).toBe(context);
});

test("MLX is refused a quantised cache for a sliding window, and is not advised one", () => {
  const sliding = facts({ layers: [{ heads: 8, key: 128, value: 128, window: 4096 }] });
  const demand = { context: 65_536, spareGiB: 0, isMlx: true };
  expect(refusalOf(sliding, { ...demand, cacheType: "q8_0" }, 64 * GiB).problem).toContain("sliding window");
  expect(refusalOf(sliding, { ...demand, cacheType: "f16" }, 5.31 * GiB).next).not.toContain("q8_0");
});
