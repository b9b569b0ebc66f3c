// Whether a model and its KV cache fit in a host's memory, and what would.
import * as z from "zod";
import { FleetError } from "../../../src/errors.js";
import { listed } from "../../../src/wording.js";
import { bytesPerBlock, isQuantised, mlxGroup, valuesPerBlock, type CacheType } from "./cache-types.js";
import { shapeSchema, type Layer } from "./metadata.js";

/** Hermes refuses a model whose context has fewer tokens than this. */
export const leastContext = 64_000;

/** These facts are stored beside a model, so that a new context can be checked without reading the model again. */
export const factsSchema = shapeSchema.extend({ format: z.literal(1), bytes: z.number() });
export type Facts = z.infer<typeof factsSchema>;

export interface Demand {
  context: number;
  cacheType: CacheType;
  isMlx?: true;
  spareGiB: number;
}

const GiB = 2 ** 30;
const usualTypes: CacheType[] = ["f16", "q8_0", "q4_0"];
/** A sliding window also holds the batch that is being read. */
const batch = 512;

export const inGiB = (bytes: number): string => `${Number((bytes / GiB).toFixed(2))} GiB`;

export function cacheBytes(layers: Layer[], context: number, type: CacheType = "f16"): number {
  const values = layers.map(
    ({ heads, key, value, window }) => Math.min(context, window ? window + batch : context) * heads * (key + value),
  );
  return (values.reduce((sum, one) => sum + one, 0) * bytesPerBlock[type]) / valuesPerBlock;
}

export function describeNeed({ bytes, layers }: Facts, { context, cacheType }: Demand): string {
  const cache = cacheBytes(layers, context, cacheType);
  return `it takes ${inGiB(bytes)}, and its ${cacheType} KV cache for ${context} tokens ${inGiB(cache)}`;
}

export function refusalOf(facts: Facts, demand: Demand, memory: number): FleetError | undefined {
  const { bytes, layers, trainedContext = Infinity } = facts;
  const { context, cacheType, spareGiB } = demand;
  if (trainedContext < context) {
    const next =
      trainedContext < leastContext
        ? `choose another model: Hermes needs ${leastContext}.`
        : `set localModel.context to ${trainedContext} or less.`;
    return new FleetError(`the model was trained for ${trainedContext} tokens, and context is ${context}.`, next);
  }
  const obstacle = obstacleTo(cacheType, layers, demand);
  if (obstacle) {
    return new FleetError(`${obstacle}, so its cache cannot be ${cacheType}.`, "set localModel.cacheType to f16.");
  }
  const room = Math.max(memory - spareGiB * GiB, 0);
  if (bytes + cacheBytes(layers, context, cacheType) <= room) return undefined;
  return new FleetError(
    `the model will not fit in memory: ${describeNeed(facts, demand)}. ` +
      `Of the host's ${inGiB(memory)}, ${inGiB(room)} is left after spareGiB.`,
    adviceFor(facts, demand, room),
  );
}

function obstacleTo(type: CacheType, layers: Layer[], { isMlx }: Demand): string | undefined {
  if (!isQuantised(type)) return undefined;
  const block = isMlx ? mlxGroup : valuesPerBlock;
  if (layers.some(({ key, value }) => key % block !== 0 || value % block !== 0)) {
    return `this model's heads are no multiple of ${block} wide`;
  }
  if (isMlx && layers.some(({ window }) => window)) return "MLX cannot quantise this model's sliding window";
  const isLatent = layers.some(({ heads, key, value }) => heads === 1 && key !== value);
  return isMlx && isLatent ? "MLX cannot quantise this model's latent attention" : undefined;
}

function adviceFor({ bytes, layers }: Facts, demand: Demand, room: number): string {
  const { context, cacheType } = demand;
  const needs = (tokens: number, type?: CacheType): number => bytes + cacheBytes(layers, tokens, type);
  const smaller = usualTypes.filter(
    (type) => bytesPerBlock[type] < bytesPerBlock[cacheType] && !obstacleTo(type, layers, demand),
  );
  const ways = [cacheType, ...smaller].flatMap((type) => {
    const tokens = largest(context, (one) => needs(one, type) <= room);
    if (!tokens) return [];
    const keys = [type !== cacheType && `cacheType: ${type}`, tokens !== context && `context: ${tokens}`];
    return `${keys.filter(Boolean).join(" with ")} (${inGiB(needs(tokens, type))} in all)`;
  });
  return ways.length > 0
    ? `in localModel, set ${listed(ways, "or")}.`
    : `choose a smaller model: this one needs ${inGiB(needs(leastContext, smaller.at(-1) ?? cacheType))} ` +
        `even with Hermes's least context, ${leastContext}${smaller.length > 0 ? `, and ${smaller.at(-1)}` : ""}.`;
}

/** The longest context that fits and that Hermes takes, in the steps by which llama.cpp pads one. */
function largest(context: number, fits: (tokens: number) => boolean): number | undefined {
  const step = 256;
  for (let tokens = context; tokens >= leastContext; tokens = Math.ceil(tokens / step - 1) * step) {
    if (fits(tokens)) return tokens;
  }
  return undefined;
}
