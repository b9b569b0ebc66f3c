// A YAML file to a tree of placed values, with aliases and merge keys resolved in one pass.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { isAlias, isMap, isScalar, isSeq, type ParsedNode, type Scalar, type YAMLMap } from "yaml";
import { limits, tooDeep } from "./limits.js";
import { refuse, type Problems } from "./problems.js";
import { oddSpace, parseSyntax, type Syntax } from "./syntax.js";
import { childKey, emptyMap, type MapNode, type Node, type Place, type ScalarNode } from "./tree.js";

/** What aliases have added so far. Files that are read together share one. */
export interface AliasCount {
  values: number;
}

/** The map in a file, or undefined when the file is too broken to say anything more about. */
export function readTree(
  root: string,
  file: string,
  problems: Problems,
  aliased: AliasCount = { values: 0 },
): MapNode | undefined {
  return problems.attempt(() => {
    const start = { file, line: 1, key: "" };
    const { contents, placeOf } = parseSyntax(file, readText(resolve(root, file), start));
    if (!contents) return emptyMap(start);
    const tree = new TreeBuilder(placeOf, problems, aliased).build(contents, placeOf(contents.range[0]), 1);
    return tree.kind === "map" ? tree : refuse(tree.place, 'the file must hold "key: value" lines');
  });
}

export function unreadable(error: unknown): string {
  const { code } = error as NodeJS.ErrnoException;
  if (code === "ENOENT") return "does not exist, or is a link to something that does not";
  return code === "EACCES" ? "cannot be read: permission denied" : `cannot be read (${code})`;
}

function readText(path: string, start: Place): string {
  const notUtf8 = "the file is not UTF-8 text; save it again as UTF-8";
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    refuse(start, error instanceof TypeError ? notUtf8 : unreadable(error));
  }
  return text.includes("\0") ? refuse(start, notUtf8) : text.replace(/\r\n?/g, "\n");
}

interface Anchor {
  node: Node;
  /** Its size and depth with every alias inside it written out. */
  values: number;
  levels: number;
}

/** A long text weighs as several values, since each copy is rendered and hashed. */
const charactersPerValue = 256;

class TreeBuilder {
  private readonly anchors = new Map<string, Anchor | "open">();
  private values = 0;
  private deepest = 0;

  constructor(
    private readonly placeOf: Syntax["placeOf"],
    private readonly problems: Problems,
    private readonly aliased: AliasCount,
  ) {}

  build(yaml: ParsedNode, place: Place, level: number): Node {
    if (isAlias(yaml)) return this.alias(yaml.source, place, level);
    if (!yaml.anchor) return this.value(yaml, place, level);

    const { values, deepest } = this;
    this.anchors.set(yaml.anchor, "open");
    this.deepest = level - 1;
    const node = this.value(yaml, place, level);
    this.anchors.set(yaml.anchor, { node, values: this.values - values, levels: this.deepest - level + 1 });
    this.deepest = Math.max(deepest, this.deepest);
    return node;
  }

  private value(yaml: ParsedNode, place: Place, level: number): Node {
    this.values++;
    if (!isMap(yaml) && !isSeq(yaml)) return this.scalar(yaml as Scalar.Parsed, place);
    this.reach(level, place);
    if (isMap(yaml)) return this.map(yaml, place, level);
    const items = yaml.items.map((item, index) =>
      this.build(item, this.placeOf(item.range[0], childKey(place.key, index)), level + 1),
    );
    return { kind: "list", place, items };
  }

  private scalar({ value, source, type, tag, anchor }: Scalar.Parsed, place: Place): ScalarNode {
    this.values += Math.floor(source.length / charactersPerValue);
    const isBare = type === "PLAIN" && !tag;
    if (isBare && anchor && !source)
      this.problems.add(place, "has no value; put quotes around text that starts with &");
    return { kind: "scalar", place, value: value as ScalarNode["value"], bare: isBare ? source : undefined };
  }

  private alias(name: string, place: Place, level: number): Node {
    const anchor = this.anchors.get(name);
    if (anchor === "open") refuse(place, "this alias is inside its own anchor, so it never ends");
    if (!anchor) {
      refuse(place, "this alias has no anchor above it in the same file; if it is text that starts with *, quote it");
    }
    this.values += anchor.values;
    this.aliased.values += anchor.values;
    if (anchor.values > limits.valuesPerAlias || this.aliased.values > limits.aliasedValues) {
      refuse(place, "aliases repeat too much here; share settings through defaults or a group");
    }
    this.reach(level - 1 + anchor.levels, place);
    return { ...anchor.node, place };
  }

  private reach(level: number, place: Place): void {
    if (level > limits.levels) refuse({ ...place, key: "" }, tooDeep);
    this.deepest = Math.max(this.deepest, level);
  }

  private map(yaml: YAMLMap.Parsed, place: Place, level: number): MapNode {
    const entries = new Map<string, Node>();
    for (const { key, value } of yaml.items) {
      const name = isScalar(key) ? String(key.value) : "";
      if (!value) {
        // What looks like a key here is often the tail of a value, so it is not named.
        const advice = 'write "key: value" with a space, and put quotes around text that contains a comma';
        this.problems.add(this.placeOf(key.range[0], place.key), `has an entry with no value; ${advice}`);
        continue;
      }
      const at = this.placeOf(key.range[0], childKey(place.key, name));
      const node = this.build(value, at, level + 1);
      const problem = keyProblem(name, entries.get(name));
      if (problem) this.problems.add(at, problem);
      else entries.set(name, node);
    }
    return { kind: "map", place, entries: this.withMergeKey(entries) };
  }

  /** `<<` adds the keys that the map lacks; of several anchors, the first wins. */
  private withMergeKey(entries: Map<string, Node>): Map<string, Node> {
    const merged = entries.get("<<");
    if (!merged) return entries;
    entries.delete("<<");
    for (const source of merged.kind === "list" ? merged.items : [merged]) {
      if (source.kind !== "map") this.problems.add(source.place, "must be an alias of a map, such as *common");
      else for (const [name, node] of source.entries) if (!entries.has(name)) entries.set(name, node);
    }
    return entries;
  }
}

function keyProblem(name: string, earlier: Node | undefined): string | undefined {
  if (earlier) {
    const fix = name === "<<" ? "write <<: [*first, *second]" : "keep one, or join the two";
    return `duplicate key, already set on line ${earlier.place.line}; ${fix}`;
  }
  if (name === "__proto__") return "this name is reserved; choose another";
  return /^[\u00a0\u200b\ufeff]|:\u00a0/.test(name) ? oddSpace : undefined;
}
