import type * as z from "zod";

export type Json = string | number | boolean | null | Json[] | JsonMap;
export interface JsonMap {
  [key: string]: Json;
}

export function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Changes each value of a map, and leaves out the keys whose new value is undefined. */
export function mapDefined<V, R>(
  map: Record<string, V>,
  change: (value: V, key: string) => R | undefined,
): Record<string, R> {
  const entries = Object.entries(map).map(([key, value]) => [key, change(value, key)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as Record<string, R>;
}

export const unlessEmpty = <T extends object>(map: T): T | undefined => (Object.keys(map).length > 0 ? map : undefined);

/** Undefined for text that is not JSON of this shape, as a file that the agent can write may well be. */
export function parseJson<T>(schema: z.ZodType<T>, text: string | undefined): T | undefined {
  try {
    return schema.parse(JSON.parse(text ?? ""));
  } catch {
    return undefined;
  }
}
