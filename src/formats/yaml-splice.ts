// Each function changes one entry by cutting and pasting text, so that every other byte stays. The text ends in a newline.
import { isMap, isSeq, type CST, type ParsedNode, type YAMLMap } from "yaml";
import type { Entry } from "./yaml-read.js";
import type { Span, Syntax } from "./yaml-syntax.js";
import { entryLines, type Written } from "./yaml-write.js";

export function splice(text: string, { start, end }: Span, replacement: string): string {
  return text.slice(0, start) + replacement + text.slice(end);
}

/** Puts the first entry into a file of comments, or one that says `null` or `{}`. */
export function startFile(syntax: Syntax, key: string, value: Written): string {
  const { text, root } = syntax;
  const lines = indented(entryLines(key, value), 0);
  if (!root) return text + lines;
  const span = { start: root.range[0], end: root.range[1] };
  const before = text.slice(0, span.start) + commentsIn(syntax, span).join("\n");
  const after = text.slice(span.end).replace(/^ *\n/, "");
  return (/[^\n]$/.test(before) ? `${before}\n` : before) + lines + after;
}

export function addEntry({ text }: Syntax, map: YAMLMap.Parsed, key: string, value: Written): string {
  const last = map.items.at(-1);
  const end = last ? entryEnd(text, last) : map.range[0] + 1;
  if (map.flow) {
    const comma = text[end - 1] === ":" ? " , " : ", ";
    return splice(text, { start: end, end }, `${last ? comma : ""}${key}: ${value.inline}`);
  }
  const column = columnOf(text, entryStart(map.items[0]!));
  const start = skip(text, lineEnd(text, end), new RegExp(`(?: {${column + 1},}#.*\\n)*`, "y"));
  return splice(text, { start, end: start }, indented(entryLines(key, value), column));
}

export function replaceValue(syntax: Syntax, map: YAMLMap.Parsed, entry: Entry, value: Written): string {
  const { text } = syntax;
  const colon = colonOf(entry);
  const start = colon ? colon.offset + 1 : entry.key.range[1];
  if (map.flow) {
    const span = { start, end: entryEnd(text, entry) };
    return splice(text, span, `${colon ? "" : ":"} ${value.inline}${flowComments(syntax, map, span)}`);
  }
  const column = columnOf(text, entryStart(entry));
  const span = { start, end: lineEnd(text, entryEnd(text, entry)) };
  const firstLineEnd = lineEnd(text, start);
  const [beside] = commentsIn(syntax, { start, end: firstLineEnd });
  const gap = beside ? text.slice(trimmedEnd(text, firstLineEnd - 1 - beside.length), firstLineEnd - 1) : "";
  const below = [...commentsIn(syntax, { start: firstLineEnd, end: span.end }), ...(value.block ?? [])];
  return splice(text, span, `${value.block ? "" : ` ${value.inline}`}${gap}\n${indented(below, column + 2)}`);
}

export function removeEntry(syntax: Syntax, map: YAMLMap.Parsed, entry: Entry): string {
  const { text, blockScalars } = syntax;
  if (map.flow) return removeFlowEntry(syntax, map, entry);
  const column = columnOf(text, entryStart(entry));
  const span = { start: entryStart(entry) - column, end: lineEnd(text, entryEnd(text, entry)) };
  // Blank lines and indented comments that come to follow a block scalar could turn into its content.
  const above = blockScalars.findLast(({ end }) => end <= span.start);
  if (above && !text.slice(above.end, span.start).trim()) {
    const keepsBlankLines = /^.\d?\+/.test(text.slice(above.start, above.start + 3));
    const hazard = `(?: *\\n)* {${column + 1},}(?:#.*)?\\n${keepsBlankLines ? "| *\\n" : ""}`;
    span.end = skip(text, span.end, new RegExp(`(?:${hazard})*`, "y"));
  }
  return splice(text, span, indented(commentsIn(syntax, span), column));
}

function removeFlowEntry(syntax: Syntax, map: YAMLMap.Parsed, entry: Entry): string {
  const { text } = syntax;
  const index = map.items.indexOf(entry);
  const [previous, next] = [map.items[index - 1], map.items[index + 1]];
  const span = next
    ? { start: entryStart(entry), end: entryStart(next) }
    : previous
      ? { start: entryEnd(text, previous), end: entryEnd(text, entry) }
      : { start: map.range[0] + 1, end: map.range[1] - 1 };
  return splice(text, span, flowComments(syntax, map, span) || (text[span.start - 1] === ":" ? " " : ""));
}

function commentsIn({ text, comments }: Syntax, span: Span): string[] {
  const inside = comments.filter(({ start }) => start >= span.start && start < span.end);
  return inside.map(({ start, end }) => text.slice(start, end));
}

function flowComments(syntax: Syntax, map: YAMLMap.Parsed, span: Span): string {
  const indent = " ".repeat(columnOf(syntax.text, map.range[0]) + 1);
  return commentsIn(syntax, span)
    .map((comment) => ` ${comment}\n${indent}`)
    .join("");
}

function colonOf(entry: Entry): CST.SourceToken | undefined {
  return entry.srcToken?.sep?.find(({ type }) => type === "map-value-ind");
}

function entryStart(entry: Entry): number {
  const prefix = entry.srcToken?.start.find(({ type }) => ["explicit-key-ind", "anchor", "tag"].includes(type));
  return prefix?.offset ?? entry.key.range[0];
}

function entryEnd(text: string, entry: Entry): number {
  return contentEnd(text, entry.value ?? entry.key);
}

/** A block collection's own range includes the comments after it, so this looks for its last member. */
function contentEnd(text: string, node: ParsedNode): number {
  if (isMap(node) && !node.flow) return entryEnd(text, node.items.at(-1)!);
  if (isSeq(node) && !node.flow) return contentEnd(text, node.items.at(-1)!);
  return trimmedEnd(text, node.range[1]);
}

function trimmedEnd(text: string, end: number): number {
  while (text[end - 1] === " ") end--;
  return end;
}

/** The start of the next line, given the end of something on this one. */
function lineEnd(text: string, end: number): number {
  return text.indexOf("\n", end - 1) + 1;
}

function columnOf(text: string, offset: number): number {
  return offset - (text.lastIndexOf("\n", offset) + 1);
}

function skip(text: string, offset: number, sticky: RegExp): number {
  sticky.lastIndex = offset;
  return offset + (sticky.exec(text)?.[0].length ?? 0);
}

function indented(lines: string[], column: number): string {
  return lines.map((line) => `${" ".repeat(column)}${line}\n`).join("");
}
