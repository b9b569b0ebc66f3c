// Writes each resource's arguments as interfaces, because a type that zod infers shows no description in an editor.
import { formsOf, isSecret } from "./reference.js";

const introduction = `// Written by scripts/generate from the zod schemas. Edit those, not this file.
import type { Input, Output } from "@pulumi/pulumi";

/** A length of time with its unit, such as "90s", "5m" or "24h". */
export type Duration = \`\${number}\${"s" | "m" | "h"}\`;

/** Any value that YAML can hold, or a reference to a secret. */
export type ConfigValue = string | number | boolean | null | SecretRef | readonly Input<ConfigValue>[] | { [key: string]: Input<ConfigValue> | undefined };
`;

const sshConfig = { type: "string", description: "An ssh config file to use instead of your own, as `ssh -F`." };

const capitalized = (word) => word.replace(/(?:^|[_-])(\w)/g, (_, letter) => letter.toUpperCase());

/** `resources` holds a JSON Schema by the name of each class. */
export function argTypes({ HermesHost, ...others }, { duration }) {
  const declarations = [];
  const names = new Map();

  /** Equal shapes share the name of the first. */
  function named(shape, wanted, declare) {
    const key = JSON.stringify({ ...shape, description: undefined, default: undefined });
    if (!names.has(key)) {
      let name = wanted;
      for (let count = 2; [...names.values()].includes(name); count++) name = wanted + count;
      names.set(key, name);
      declarations.push(declare(name));
    }
    return names.get(key);
  }

  function membersOf({ properties, required = [], additionalProperties }, name, root) {
    const members = Object.entries(properties).filter(([, schema]) => !schema.not);
    const lines = members.map(([key, schema]) => {
      const type = inputOf(schema, name + capitalized(key), root);
      return `${commentOf(schema)}${JSON.stringify(key)}${required.includes(key) ? "" : "?"}: ${type};`;
    });
    if (additionalProperties) lines.push("/** Other keys are passed on as they are. */\n[key: string]: unknown;");
    return `{\n${lines.join("\n")}\n}`;
  }

  /** A Pulumi secret does for a reference to one. An output's text is checked when it is known. */
  function inputOf(schema, name, root) {
    const type = typeOf(schema, name, root);
    const takesText = formsOf(schema).some((form) => isSecret(form) || form.pattern === duration.pattern);
    return `Input<${type}>${takesText && !type.split(" | ").includes("string") ? " | Output<string>" : ""}`;
  }

  function typeOf(schema, name, root) {
    const types = new Set(formsOf(schema).map((form) => formOf(form, name, root)));
    // Beside `string`, a fixed word adds nothing.
    return [...types].filter((type) => !(types.has("string") && type.startsWith('"'))).join(" | ");
  }

  function formOf(form, name, root) {
    const { type, items, properties, additionalProperties: values } = form;
    if (form.$ref) {
      const shape = root.definitions[form.$ref.split("/").at(-1)];
      return named(shape, name, (name) => `type ${name} = ${typeOf(shape, name, root)};`);
    }
    if (isSecret(form)) return named(form, "SecretRef", () => secretType(form, root));
    if (form.enum || "const" in form) return (form.enum ?? [form.const]).map((one) => JSON.stringify(one)).join(" | ");
    if (form.pattern === duration.pattern) return "Duration";
    if (type === "array") {
      const item = Array.isArray(items) ? { anyOf: [...items, form.additionalItems].filter(Boolean) } : items;
      return `readonly (${inputOf(item, name, root)})[]`;
    }
    if (properties) return named(form, `${name}Args`, (own) => `interface ${own} ${membersOf(form, name, root)}`);
    if (type === "object") return `{ [name: string]: ${inputOf(values, name, root)} }`;
    return [type ?? "ConfigValue"].flat().join(" | ").replace("integer", "number");
  }

  /** The schema has each source as optional, and checks in code that one is given. */
  function secretType({ description, properties: { secret } }, root) {
    const sources = Object.entries(secret.properties).map(([key, schema]) =>
      membersOf({ properties: { [key]: schema }, required: [key] }, "Secret", root),
    );
    const member = `${commentOf(secret)}secret: Input<${sources.join(" | ")}>;`;
    return `${commentOf({ description })}export interface SecretRef {\n${member}\n}`;
  }

  for (const [name, root] of Object.entries({ HermesHost, ...others })) {
    // Every resource takes `sshConfig` beside its schema, and has its own name as the default for `name`.
    const own = {
      properties: { ...root.properties, sshConfig },
      required: root.required.filter((key) => key !== "name"),
    };
    declarations.push(
      `/** The arguments of \`${name}\`. */\nexport interface ${name}Args ${membersOf(own, name, root)}`,
    );
  }
  return [introduction, ...declarations].join("\n\n");
}

function commentOf({ description, default: usual }) {
  const lines = [description, usual !== undefined && `@default ${JSON.stringify(usual)}`].filter(Boolean);
  const text = lines.map((line) => line.replaceAll("*/", "*\\/"));
  return text.length > 1 ? `/**\n * ${text.join("\n * ")}\n */\n` : text.map((line) => `/** ${line} */\n`).join("");
}
