// The yaml package reads YAML 1.2. This narrows it to the text that PyYAML reads the same way.
import { CST, Lexer, parseDocument, visit, type Alias, type Document, type ErrorCode, type ParsedNode } from "yaml";
import { brokenAt } from "./shared-file.js";

export interface Span {
  start: number;
  end: number;
}

export interface Syntax {
  text: string;
  root: ParsedNode | null;
  comments: Span[];
  /** Each `|` or `>` scalar, from its header on. */
  blockScalars: Span[];
  aliases: Map<Alias, ParsedNode>;
}

const TAB = "a tab stands where YAML needs spaces";
const REASONS: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: "a backslash between double quotes starts no known escape",
  BAD_INDENT: "the indentation is wrong, or a bracket is not closed",
  BAD_SCALAR_START: "a value starts with a character that needs quotes",
  BLOCK_AS_IMPLICIT_KEY: "the indentation is wrong, or a value with a colon needs quotes",
  MISSING_CHAR: "a quote, bracket, colon, comma, space or indent is missing",
  MULTILINE_IMPLICIT_KEY: "a key has no colon, or the indentation is wrong",
  MULTIPLE_DOCS: "a second YAML document starts here",
  TAB_AS_INDENT: TAB,
};
const UNPRINTABLE = /[^\t\n -~\xa0-\ufffd]/;
const LINE_SEPARATOR = /[\x85\u2028\u2029]/;

export function readSyntax(text: string): Syntax {
  refuse(text, LINE_SEPARATOR, "a Unicode line separator stands here, which YAML readers disagree about");
  refuse(text, UNPRINTABLE, "a control character stands here");
  const options = { schema: "failsafe", resolveKnownTags: false, merge: false, uniqueKeys: false } as const;
  const document = parseDocument(text, { ...options, keepSourceTokens: true, prettyErrors: false });
  const [error] = document.errors;
  if (error) throw brokenAt(text, faultOffset(text, error.pos[0], document), REASONS[error.code] ?? "this is not YAML");
  return { text, root: document.contents, comments: findComments(text), ...inspectNodes(text, document) };
}

function refuse(text: string, pattern: RegExp, reason: string): void {
  const offset = text.search(pattern);
  if (offset >= 0) throw brokenAt(text, offset, reason);
}

/** The parser reports an unclosed quote or bracket where the text ends. This finds where it was opened. */
function faultOffset(text: string, noticed: number, document: Document.Parsed): number {
  let offset = Math.min(noticed, text.trimEnd().length);
  visit(document, {
    Value(_, { range, srcToken }) {
      const closer = { '"': '"', "'": "'", "[": "]", "{": "}" }[text.charAt(range?.[0] ?? -1)];
      if (!range || !closer || !srcToken || srcToken.type === "block-map") return;
      if (range[0] < noticed && noticed <= range[2] && text[range[1] - 1] !== closer) offset = range[0];
    },
  });
  return offset;
}

function findComments(text: string): Span[] {
  const comments: Span[] = [];
  let start = 0;
  let inScalar = false;
  for (const token of new Lexer().lex(text)) {
    const type: string | null = inScalar ? "content" : CST.tokenType(token);
    inScalar = type === "scalar";
    if (inScalar || type === "doc-mode") continue;
    if (type === "space" && token.includes("\t")) throw brokenAt(text, start, TAB);
    if (type === "comment") comments.push({ start, end: start + token.length });
    start += token.length;
  }
  return comments;
}

function inspectNodes(text: string, document: Document.Parsed): Pick<Syntax, "blockScalars" | "aliases"> {
  const blockScalars: Span[] = [];
  const anchors = new Map<string, ParsedNode>();
  const aliases = new Map<Alias, ParsedNode>();
  visit(document, {
    Node(_, visited, parents) {
      const node = visited as ParsedNode;
      const [start, end] = node.range;
      const inFlow = parents.some((parent) => "flow" in parent && parent.flow);
      const problem = scalarProblem(node.srcToken, inFlow) ?? anchorProblem(node.anchor, anchors);
      if (problem) throw brokenAt(text, start, problem);
      if (node.anchor) anchors.set(node.anchor, node);
      if (node.srcToken?.type === "block-scalar") blockScalars.push({ start, end });
      if (node.srcToken?.type !== "alias") return;
      const target = anchors.get((node as Alias).source);
      if (!target) throw brokenAt(text, start, "an alias has no anchor, or a value that starts with * needs quotes");
      if (parents.includes(target)) throw brokenAt(text, start, "an alias stands inside its own anchor");
      aliases.set(node as Alias, target);
    },
  });
  return { blockScalars, aliases };
}

function scalarProblem(token: CST.Token | undefined, inFlow: boolean): string | undefined {
  if (token?.type === "double-quoted-scalar" && /\\u[dD][89abAB]/.test(token.source.replaceAll("\\\\", ""))) {
    return "an escape names half of a Unicode character";
  }
  if (token?.type !== "scalar") return undefined;
  if (token.source.includes("\t")) return TAB;
  if (inFlow && /^:|\?/.test(token.source)) return "between brackets, a value with ? or a leading : needs quotes";
  return undefined;
}

function anchorProblem(anchor: string | undefined, earlier: Map<string, unknown>): string | undefined {
  if (anchor === undefined) return undefined;
  if (earlier.has(anchor)) return "an anchor is defined twice";
  if (/^[\w-]+$/.test(anchor)) return undefined;
  return "an anchor has an invalid name, or a value that starts with & needs quotes";
}
