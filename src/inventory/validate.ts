import type * as z from "zod";
import { unknownKey } from "../wording.js";
import { explain, type Subject } from "./explain.js";
import type { Problems } from "./problems.js";
import { keysAt } from "./shape.js";
import { isNull, placeAt, type KeyPath, type MapNode } from "./tree.js";
import { toValues } from "./values.js";

/** The schema's result for a whole tree, or undefined once its problems are recorded. */
export function validate<T>(schema: z.ZodType<T>, tree: MapNode, problems: Problems, host?: string): T | undefined {
  return parse({ schema, tree, partial: false }, problems, host) as T | undefined;
}

/** Records what is wrong in one layer, whatever other layers add to it or override. */
export function validateLayer(schema: z.ZodType, layer: MapNode, problems: Problems): void {
  parse({ schema, tree: layer, partial: true }, problems);
}

/** A `null` never reaches the schema, so a misspelt one would quietly drop nothing. */
export function validateDrops(schema: z.ZodType, layer: MapNode, problems: Problems, path: KeyPath = []): void {
  for (const [key, node] of layer.entries) {
    if (node.kind === "map") validateDrops(schema, node, problems, [...path, key]);
    if (!isNull(node)) continue;
    const { known, open } = keysAt(schema, path);
    if (!open && !known.includes(key)) problems.add(node.place, unknownKey(key, known));
  }
}

function parse({ schema, tree, partial }: Omit<Subject, "values">, problems: Problems, host?: string): unknown {
  const values = toValues(tree, problems);
  const result = schema.safeParse(values);
  for (const { path, message } of explain(result.error?.issues ?? [], { schema, tree, values, partial })) {
    problems.add(placeAt(tree, path), message, host);
  }
  return result.data;
}
