import { PYTHON_BLANK } from "./env-value.js";
import { brokenAt } from "./shared-file.js";

/** One assignment, comment or blank line. A quoted value can make it several lines long. */
export interface Statement {
  text: string;
  name?: string;
  /** The value before `${NAME}` is expanded. A line without `=` has no value. */
  value?: string;
  exported?: boolean;
  comment?: string;
}

const BLANK = new RegExp(`[${PYTHON_BLANK}]`);
const BLANKS = `${BLANK.source}*`;
const NO_ASSIGNMENT = new RegExp(`${BLANKS}(?:#[^\\n]*)?\\n`, "y");
const EXPORT = new RegExp(`export${BLANK.source}+`, "y");
const NAME = new RegExp(`'([^']+)'|(?!')([^=#\\n${PYTHON_BLANK}]+)`, "y");
const EQUALS = new RegExp(`${BLANKS}=${BLANKS}`, "y");
const SINGLE_QUOTED = /'((?:\\'|[^'])*)'/y;
const DOUBLE_QUOTED = /"((?:\\"|[^"])*)"/y;
const BARE = new RegExp(`(?!['"])[^\\n]*?(?=${BLANK.source}#|\\n)`, "y");
const END = new RegExp(`${BLANKS}(#[^\\n]*)?\\n`, "y");
const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** Cleans the text as Hermes does before loading it: no NULs, no padding around assignments, and a final newline. */
export function tidy(text: string): string {
  const lines = text.replaceAll("\0", "").split("\n");
  if (lines.at(-1) === "") lines.pop();
  return lines.map((line) => (/^(#|$)/.test(trim(line)) ? line : trim(line)) + "\n").join("");
}

function trim(text: string): string {
  let start = 0;
  let end = text.length;
  while (BLANK.test(text.charAt(start))) start++;
  while (end > start && BLANK.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

/** Reads tidied text by python-dotenv's grammar. A line that it would skip with a warning is an error here. */
export function readStatements(text: string): Statement[] {
  let offset = 0;

  function take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = offset;
    const match = pattern.exec(text);
    if (match) offset = pattern.lastIndex;
    return match;
  }

  function takeValue(): string {
    const single = take(SINGLE_QUOTED)?.[1];
    if (single !== undefined) return single.replace(/\\([\\'])/g, "$1");
    const double = take(DOUBLE_QUOTED)?.[1];
    if (double !== undefined) return double.replace(/\\([\\'"abfnrtv])/g, (_, char: string) => ESCAPES[char] ?? char);
    const bare = take(BARE)?.[0];
    if (bare === undefined) throw brokenAt(text, offset, "a quote is never closed");
    return trim(bare);
  }

  function takeStatement(): Statement {
    const start = offset;
    if (take(NO_ASSIGNMENT)) return { text: text.slice(start, offset) };
    const exported = take(EXPORT) !== null;
    const name = take(NAME);
    const value = name && take(EQUALS) ? takeValue() : undefined;
    const end = take(END);
    if (!end) {
      const reason = value === undefined ? "this is not NAME=value" : "a quote is not closed where the value ends";
      throw brokenAt(text, start, reason);
    }
    return { text: text.slice(start, offset), name: name?.[1] ?? name?.[2], value, exported, comment: end[1] };
  }

  const statements: Statement[] = [];
  while (offset < text.length) statements.push(takeStatement());
  return statements;
}

/** A `${NAME}` that no earlier line sets stays as written: it depends on an environment that the file does not show. */
export function loadedValues(statements: Statement[]): Map<string, string> {
  const values = new Map<string, string>();
  const expand = (value: string) =>
    value.replace(/\$\{([^${}:]*)(?::-[^{}]*)?\}/g, (placeholder, name: string) => values.get(name) ?? placeholder);
  for (const { name, value } of statements) {
    if (name === undefined) continue;
    if (value === undefined) values.delete(name);
    else values.set(name, expand(value));
  }
  return values;
}
