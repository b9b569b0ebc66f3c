const introduction = `# Inventory reference

<!-- Written by scripts/generate from the zod schemas. Edit those, not this page. -->

The inventory is every \`.yaml\` and \`.yml\` file under \`inventory/\`. A host takes \`defaults\`, then its \`groups\` in the
order listed, then its own entry. Each of these, and each profile, takes the \`roles\` that it lists before its own keys.
Maps merge, lists replace, and \`null\` drops an inherited value.

A \`secret\` is a reference such as \`{ secret: { env: NAME } }\`, with one of \`env\`, \`file\`, \`command\` and \`pulumi\`.
`;

const sections = [
  ["defaults", "map", "", "Host keys that every host starts from."],
  ["groups.NAME", "map", "", "Host keys for the hosts that list this group."],
  ["roles.NAME", "map", "", "Host or profile keys for whatever lists this [role](inventory.md#roles) under `roles`."],
  ["hosts.NAME", "map", "", "One host's own keys, and `groups`, the list of its groups."],
  ["x-NAME", "any", "", "Ignored. A place for YAML anchors."],
];

export function reference(host, settings, macOnlyKeys) {
  const marked = ([key, type, usual, meaning]) => [
    key,
    type,
    usual,
    macOnlyKeys.includes(key) ? `${meaning} Macs only.` : meaning,
  ];
  const keys = rowsOf(host).map(marked);
  const under = (name) => keys.filter(([key]) => key.startsWith(`${name}.`) || key.startsWith(`${name}[]`));
  const parents = Object.keys(host.properties).filter((name) => under(name).length > 0);
  return [
    introduction,
    table("Top level", [...sections, ...rowsOf(settings)]),
    table(
      "Host keys",
      keys.filter(([key]) => key in host.properties),
    ),
    ...parents.map((name) => table(`\`${name}\``, under(name))),
  ].join("\n");
}

function table(title, rows) {
  const line = (cells) => `| ${cells.map((cell) => cell.trim().replaceAll("|", "\\|")).join(" | ")} |`;
  const body = rows.map(([key, ...rest]) => line([`\`${key}\``, ...rest]));
  return [`## ${title}`, "", line(["Key", "Type", "Default", "Meaning"]), "|---|---|---|---|", ...body, ""].join("\n");
}

export const formsOf = (schema) => (schema.anyOf ?? schema.oneOf)?.flatMap(formsOf) ?? [schema];
export const isSecret = (schema) => Object.keys(schema.properties ?? {}).join() === "secret";

function rowsOf(schema, path = "") {
  return formsOf(schema).flatMap((form) => {
    if (isSecret(form)) return [];
    const own = Object.entries(form.properties ?? {}).flatMap(([name, child]) => {
      const key = path ? `${path}.${name}` : name;
      const usual = form.required?.includes(name) ? "required" : defaultOf(child);
      return [[key, typeOf(child), usual, child.description ?? ""], ...rowsOf(child, key)];
    });
    return [
      ...own,
      ...(form.additionalProperties ? rowsOf(form.additionalProperties, `${path}.NAME`) : []),
      ...(form.items ? rowsOf(form.items, `${path}[]`) : []),
    ];
  });
}

function defaultOf({ default: value }) {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return [undefined, "{}", "[]"].includes(text) ? "" : `\`${text}\``;
}

function typeOf(schema) {
  const names = formsOf(schema).flatMap((form) => {
    if (isSecret(form)) return "secret";
    if (form.enum || "const" in form) return (form.enum ?? [form.const]).map((value) => `\`${value}\``);
    if (form.type === "array")
      return form.items && !Array.isArray(form.items) ? `list of ${typeOf(form.items)}` : "list";
    if (form.type === "object")
      return form.additionalProperties ? `map of ${typeOf(form.additionalProperties)}` : "map";
    return [form.type ?? "any"].flat().map((type) => (type === "string" ? "text" : type));
  });
  return new Intl.ListFormat("en-GB", { type: "disjunction" }).format(new Set(names));
}
