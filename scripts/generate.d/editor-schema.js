// zod describes a host after merging. An editor sees one layer, in which any key may be missing, or null to drop it.
const environmentKeys = new Set(["env", "installEnv", "environment"]);

const template = {
  description: "Text that Handlebars fills in from `vars`, `host`, `profile` and `home`.",
  type: "object",
  properties: { template: { type: "string" } },
  required: ["template"],
  additionalProperties: false,
};

export function editorSchema(host, settings) {
  const layer = loosen(host);
  const roles = { description: "Roles to apply, in order.", type: ["array", "null"], items: { type: "string" } };
  const profile = layer.properties.profiles.additionalProperties.properties;
  const { inheritEnv, standalone } = Object.assign(profile, { roles });
  const shared = Object.fromEntries(
    Object.keys(layer.properties).map((key) => [key, { $ref: `#/definitions/${key}` }]),
  );
  const entry = (more) => ({
    type: ["object", "null"],
    properties: { ...shared, roles, ...more },
    additionalProperties: false,
  });
  const byName = (description, schema) => ({ description, type: ["object", "null"], additionalProperties: schema });
  const groups = { description: "Groups to apply, in order.", type: ["array", "null"], items: { type: "string" } };
  return {
    $schema: host.$schema,
    title: "hermes-fleet inventory",
    type: ["object", "null"],
    properties: {
      ...loosen(settings).properties,
      defaults: { description: "What every host starts from.", ...entry() },
      groups: byName("Settings that hosts take by listing the group.", entry()),
      roles: byName("Settings that hosts and profiles take by listing the role.", entry({ inheritEnv, standalone })),
      hosts: byName("The hosts, by name.", entry({ groups })),
    },
    patternProperties: { "^x-": { description: "Ignored. A place for YAML anchors." } },
    additionalProperties: false,
    definitions: { ...layer.properties, ...host.definitions, template },
  };
}

/** A list is replaced whole, so what stands in one must be complete. */
function loosen(schema, { key, inList = false } = {}) {
  if (typeof schema !== "object") return schema;
  const loose = { ...schema };
  const child = (one, name) =>
    orTemplate(inList ? loosen(one, { key: name, inList }) : orNull(loosen(one, { key: name })));
  if (!inList) delete loose.required;
  if (schema.pattern) loose.pattern = portable(schema.pattern);
  if (schema.propertyNames) loose.propertyNames = loosen(schema.propertyNames);
  for (const word of ["anyOf", "oneOf", "allOf"].filter((word) => schema[word])) {
    loose[word] = schema[word].map((one) => loosen(one, { key, inList }));
  }
  for (const word of ["items", "additionalItems"].filter((word) => schema[word])) {
    const item = (one) => orTemplate(loosen(one, { inList: true }));
    loose[word] = Array.isArray(schema[word]) ? schema[word].map(item) : item(schema[word]);
  }
  if (schema.properties) {
    loose.properties = Object.fromEntries(
      Object.entries(schema.properties).map(([name, one]) => [name, child(one, name)]),
    );
  }
  if (typeof schema.additionalProperties === "object") {
    const value = child(schema.additionalProperties);
    // The loader keeps a variable's value as typed, so `PORT: 8080` needs no quotes.
    loose.additionalProperties = environmentKeys.has(key) ? { anyOf: [{ type: ["number", "boolean"] }, value] } : value;
  }
  return loose;
}

/** A template gives a value or a list, and never a map. */
function orTemplate(schema) {
  const { description, default: usual, ...forms } = schema;
  if (Object.keys(forms).length === 0 || [forms.type].flat().includes("object")) return schema;
  return { description, default: usual, anyOf: [...(forms.anyOf ?? [forms]), { $ref: "#/definitions/template" }] };
}

function orNull({ description, default: usual, ...schema }) {
  const notes = { description, default: usual };
  if (Object.keys(schema).length === 0) return notes;
  if (!schema.type || "const" in schema) return { ...notes, anyOf: [...(schema.anyOf ?? [schema]), { type: "null" }] };
  return {
    ...notes,
    ...schema,
    type: [schema.type, "null"].flat(),
    ...(schema.enum && { enum: [...schema.enum, null] }),
  };
}

/** Not every validator reads a pattern in Unicode mode. */
function portable(pattern) {
  const plain = pattern.replaceAll("\\P{Cc}", "[^\\x00-\\x1f\\x7f-\\x9f]");
  if (/\\p\{/i.test(plain)) throw new Error(`Editors may not understand the pattern ${pattern}.`);
  return plain;
}
