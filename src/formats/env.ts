import { isDeepStrictEqual } from "node:util";
import { catching, FleetError } from "../errors.js";
import type { Json } from "../json.js";
import { loadedValues, readStatements, tidy, type Statement } from "./env-read.js";
import { envValueProblem, spellEnvValue } from "./env-value.js";
import { splitKey } from "./key-path.js";
import { BrokenFileError, decode, type Format } from "./shared-file.js";

export const envFormat: Format = {
  parse(bytes) {
    const { text, bom, newline } = decode(bytes);
    const tidied = tidy(text);
    const statements = readStatements(tidied);
    // Hermes drops a byte order mark only if tidying changes the file. Otherwise the mark hides the first variable.
    const hidden = bom && tidied === text.replaceAll("\0", "") ? 1 : 0;
    const values = loadedValues(statements.slice(hidden));
    return {
      get: (key) => values.get(nameOf(key)),
      values: () => Object.fromEntries(values),
      edit: (edits) => edit(statements, edits).replaceAll("\n", newline),
    };
  },
};

function nameOf(key: string): string {
  return splitKey(key).join(".");
}

function edit(original: Statement[], edits: Map<string, Json | undefined>): string {
  let statements = original;
  for (const [key, value] of edits) statements = assign(statements, nameOf(key), value);
  const text = statements.map((statement) => statement.text).join("");
  if (readsAs(text, statements)) return text;
  throw new FleetError(
    "the edit would change how another line of .env is read",
    "look on the host for a quoted value that ends in a backslash, and remove its quotes.",
  );
}

/** Replaces the name's first assignment in place, since later lines may refer to it, and removes any others. */
function assign(statements: Statement[], name: string, value: Json | undefined): Statement[] {
  const first = statements.find((statement) => statement.name === name);
  const replacement = value === undefined ? [] : [assignment(name, value, first?.exported)];
  if (!first) return [...statements, ...replacement];
  return statements.flatMap((statement) => {
    if (statement.name !== name) return [statement];
    // A comment gets a line of its own, or a secondary profile would read it as part of the value.
    const comment = statement.comment ? [{ text: `${statement.comment}\n` }] : [];
    return statement === first ? [...comment, ...replacement] : comment;
  });
}

function assignment(name: string, json: Json, wasExported = false): Statement {
  if (!/^[\w.-]+$/.test(name)) throw new FleetError(`${JSON.stringify(name)} cannot be a name in .env`);
  if (typeof json === "object") throw new FleetError(`${name} must be text, a number or a boolean to go in .env`);
  const value = String(json);
  const problem = envValueProblem(name, value);
  if (problem) throw new FleetError(`${name} ${problem}`, "give it another value.");
  // Hermes 0.19 splits a line at each known NAME= if the line starts with one. A leading `export` prevents that.
  const exported = wasExported || /_[A-Z0-9]+=/.test(value);
  return { name, value, exported, text: `${exported ? "export " : ""}${name}=${spellEnvValue(value)}\n` };
}

function readsAs(text: string, expected: Statement[]): boolean {
  const meaning = (statements: Statement[]) => statements.map(({ name, value }) => [name, value]);
  const read = catching(BrokenFileError, () => readStatements(text));
  return !(read instanceof BrokenFileError) && isDeepStrictEqual(meaning(read), meaning(expected));
}
