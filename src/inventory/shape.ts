// Questions about a zod schema, answered from its definition, so that a new key needs no change to the loader.
import * as z from "zod";
import { secretRefSchema } from "../secrets/reference.js";
import type { KeyPath } from "./tree.js";

type Schema = z.core.$ZodType;
type Definition = z.core.$ZodTypes["_zod"]["def"];

/** The plain forms that a schema accepts, with wrappers removed and unions spread out. */
function formsOf(schema: Schema): Definition[] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if ("innerType" in def) return formsOf(def.innerType);
  if (def.type === "lazy") return formsOf(def.getter());
  if (def.type === "pipe") return formsOf(def.in._zod.def.type === "transform" ? def.out : def.in);
  if (def.type === "union") return def.options.flatMap(formsOf);
  if (def.type === "intersection") return [def.left, def.right].flatMap(formsOf);
  return [def];
}

const freeForm = z.custom();

function childrenOf(form: Definition, step: PropertyKey): Schema[] {
  // A free-form value, such as `config`, may contain a reference to a secret at any depth.
  if (form.type === "custom") return [freeForm, ...schemasAt(secretRefSchema, [step])];
  if (form.type === "array") return typeof step === "number" ? [form.element] : [];
  if (form.type === "record") return [form.valueType];
  if (form.type !== "object") return [];
  const field = Object.hasOwn(form.shape, step) ? form.shape[String(step)] : undefined;
  return field ? [field] : form.catchall && isOpen(form) ? [form.catchall] : [];
}

function isOpen(form: Definition): boolean {
  return form.type === "object" ? form.catchall?._zod.def.type !== "never" : form.type === "record";
}

/** Every schema that may judge the value at a path: several, when the path passes through a union. */
export function schemasAt(root: Schema, path: KeyPath): Schema[] {
  return path.reduce<Schema[]>(
    (schemas, step) => [...new Set(schemas.flatMap(formsOf).flatMap((form) => childrenOf(form, step)))],
    [root],
  );
}

/** The keys that the map at a path may have. `open` says that it also takes names of the operator's choosing. */
export function keysAt(root: Schema, path: KeyPath): { known: string[]; open: boolean } {
  const forms = schemasAt(root, path).flatMap(formsOf);
  const known = new Set(forms.flatMap((form) => (form.type === "object" ? Object.keys(form.shape) : [])));
  return { known: [...known], open: known.size === 0 || forms.some(isOpen) };
}

/** The fixed values that a path may have. */
export function choicesAt(root: Schema, path: KeyPath): unknown[] {
  const choices = schemasAt(root, path).flatMap((schema) => [...(schema._zod.values ?? [])]);
  return [...new Set(choices)].filter((choice) => choice !== undefined);
}
