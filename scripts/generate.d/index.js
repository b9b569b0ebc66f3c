import { format } from "prettier";
import { z } from "zod";
import { duration } from "../../dist/components/spec/fields.js";
import { hostSchema, macOnlyKeys } from "../../dist/components/host-spec.js";
import * as library from "../../dist/components/index.js";
import { settingsSchema } from "../../dist/src/inventory/load.js";
import { argTypes } from "./arg-types.js";
import { editorSchema } from "./editor-schema.js";
import { reference } from "./reference.js";

const asJson = (schema) => z.toJSONSchema(schema, { io: "input", target: "draft-7", unrepresentable: "any" });

/** The text of each generated file, by its path in the checkout. */
export async function generate() {
  const [host, settings] = [hostSchema, settingsSchema].map(asJson);
  const names = Object.keys(library).filter((name) => library[name].schema);
  const resources = names.sort().map((name) => [name, asJson(library[name].schema)]);
  const types = argTypes(Object.fromEntries(resources), { duration: asJson(duration) });
  const json = JSON.stringify(editorSchema(host, settings));
  return {
    "schema/inventory.json": await format(json, { parser: "json", printWidth: 120 }),
    "docs/inventory-reference.md": reference(host, settings, macOnlyKeys),
    "components/resource/args.generated.ts": await format(types, { parser: "typescript", printWidth: 120 }),
  };
}
