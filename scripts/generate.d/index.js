import { format } from "prettier";
import { z } from "zod";
import { hostSchema, macOnlyKeys } from "../../dist/components/host-spec.js";
import { settingsSchema } from "../../dist/src/inventory/load.js";
import { editorSchema } from "./editor-schema.js";
import { reference } from "./reference.js";

/** The text of each generated file, by its path in the checkout. */
export async function generate() {
  const [host, settings] = [hostSchema, settingsSchema].map((schema) =>
    z.toJSONSchema(schema, { io: "input", target: "draft-7", unrepresentable: "any" }),
  );
  const json = JSON.stringify(editorSchema(host, settings));
  return {
    "schema/inventory.json": await format(json, { parser: "json", printWidth: 120 }),
    "docs/inventory-reference.md": reference(host, settings, macOnlyKeys),
  };
}
