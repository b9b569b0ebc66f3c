// Text to a YAML document. The library's messages can quote a secret from the source, so none is passed on.
import { Composer, type CST, type ErrorCode, isScalar, Lexer, LineCounter, type ParsedNode, Parser } from "yaml";
import { limits, tooDeep } from "./limits.js";
import { refuse } from "./problems.js";
import type { Place } from "./tree.js";

export interface Syntax {
  contents: ParsedNode | undefined;
  placeOf: (offset: number, key?: string) => Place;
}

// The library's check for duplicate keys is quadratic, and its merge keys forget their lines: parse.ts does both.
const options = { schema: "core", stringKeys: true, uniqueKeys: false, merge: false, resolveKnownTags: false };

const causes: Partial<Record<ErrorCode, string>> = {
  BAD_INDENT: "this line does not line up with those above it, or a bracket above is not closed",
  BLOCK_AS_IMPLICIT_KEY: 'check the indentation, and put quotes around text that contains ": "',
  MULTILINE_IMPLICIT_KEY: 'a key needs ": " after it, and the same indentation as its neighbours',
  MISSING_CHAR: "a closing quote or bracket, a comma, a colon or a space is missing here or just above",
  BAD_DQ_ESCAPE: "a backslash starts an escape inside double quotes; use single quotes",
  BAD_SCALAR_START: 'text that starts with a symbol such as @, % or ` needs quotes, as in "@macs"',
  TAG_RESOLVE_FAILED: "tags are not supported; put quotes around text that starts with !",
  NON_STRING_KEY: "a key must be plain text; put quotes around text that starts with { or [",
};

export function parseSyntax(file: string, text: string): Syntax {
  const lines = new LineCounter();
  const placeOf = (offset: number, key = ""): Place => {
    const { line, col } = lines.linePos(offset);
    return { file, line, column: col, key };
  };

  let contents: ParsedNode | undefined;
  for (const document of new Composer(options).compose(tokens(text, lines, placeOf), true, text.length)) {
    // Only the first error is reported, because later ones usually follow from it.
    const error = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
    if (error) {
      const place = placeOf(error.pos[0]);
      refuse(place, `not valid YAML: ${causeOf(error.code, text.split("\n", place.line).at(-1) ?? "")}`);
    }
    if (!document.contents || (isScalar(document.contents) && document.contents.value === null)) continue;
    if (contents) {
      refuse(placeOf(document.range[0]), 'a second YAML document starts here; remove the "---", or use another file');
    }
    contents = document.contents;
  }
  return { contents, placeOf };
}

export const oddSpace = "has a non-breaking or invisible space, as text from a web page may; retype it";

/** What is hard to see in the line comes first, since the parser reports only its effect. */
function causeOf(code: ErrorCode, line: string): string {
  if (/^ *\t/.test(line) || code === "TAB_AS_INDENT") return "this line is indented with a tab; use spaces";
  if (/^ *\u00a0|:\u00a0/.test(line)) return `this line ${oddSpace}`;
  if (line.startsWith("```")) return "this line is a Markdown fence; remove it and its twin";
  if (/^(<{7}|={7}|>{7})/.test(line)) return "this line is left from a merge conflict; resolve it";
  return causes[code] ?? "check the indentation, brackets and quotes";
}

/** Feeds the parser by hand, to stop at deep nesting before anything recurses into it. */
function* tokens(text: string, lines: LineCounter, placeOf: Syntax["placeOf"]): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === "error") return;
    }
    // Besides the open maps and lists, the stack has the document and one scalar.
    if (parser.stack.length > limits.levels + 2) refuse(placeOf(parser.offset), tooDeep);
  }
  yield* parser.end();
}
