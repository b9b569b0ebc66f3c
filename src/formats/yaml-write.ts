import { isMap as isMapNode, isScalar, isSeq, type ParsedNode } from "yaml";
import { isMap, type Json } from "../json.js";
import type { YamlSource } from "./yaml-read.js";
import { writeKey, writeScalar } from "./yaml-scalar.js";

/** A value ready to be spliced in: on one line, or as a block of lines where that reads better. */
export interface Written {
  inline: string;
  block?: string[];
}

export function write(value: Json): Written {
  if (Array.isArray(value)) {
    // A name in a list is left unquoted, because some programs, such as Cotal's launcher, search the text for it.
    const items = value.map((item): Written => (typeof item === "string" ? { inline: writeKey(item) } : write(item)));
    const lines = items.flatMap(({ inline, block = [inline] }) => block.map((line, i) => (i ? "  " : "- ") + line));
    return { inline: `[${items.map((item) => item.inline).join(", ")}]`, block: items.length ? lines : undefined };
  }
  if (!isMap(value)) return { inline: writeScalar(value) };
  const entries = Object.entries(value).map(([key, member]) => [writeKey(key), write(member)] as const);
  return {
    inline: `{${entries.map(([key, member]) => `${key}: ${member.inline}`).join(", ")}}`,
    block: entries.length ? entries.flatMap(([key, member]) => entryLines(key, member)) : undefined,
  };
}

export function entryLines(key: string, { inline, block }: Written): string[] {
  return block ? [`${key}:`, ...block.map((line) => `  ${line}`)] : [`${key}: ${inline}`];
}

/** The same data on one line, free of anchors and aliases. Dates, long integers and the types of keys are kept. */
export function copyOf(source: YamlSource, reference: ParsedNode | null): string {
  const node = source.resolve(reference);
  if (isSeq(node)) return `[${node.items.map((item) => copyOf(source, item)).join(", ")}]`;
  if (isMapNode(node)) {
    const entries = [...source.entries(node).values()];
    return `{${entries.map(({ key, value }) => `${copyOf(source, key)}: ${copyOf(source, value)}`).join(", ")}}`;
  }
  if (!isScalar(node)) return "null";
  const type = source.typeOf(node);
  const quoted = writeScalar(source.textOf(node));
  if (type === "str") return quoted;
  return node.tag ? `!!${type} ${quoted}` : node.source || "null";
}
