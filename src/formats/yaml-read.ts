import { CST, isAlias, isMap, isScalar, isSeq, type Pair, type ParsedNode, type Scalar, type YAMLMap } from "yaml";
import { brokenAt, type BrokenFileError } from "./shared-file.js";
import { readScalar, typeOfPlain, type ScalarValue } from "./yaml-scalar.js";
import { readSyntax, type Syntax } from "./yaml-syntax.js";

export type Value = ScalarValue | Value[] | ValueMap;
export type ValueMap = Map<string, Value>;
export type Entry = Pair<ParsedNode, ParsedNode | null>;

const STANDARD_TAG = "tag:yaml.org,2002:";
/** Limits how far aliases and merges may expand. Only repeated values count, so the file's size does not matter. */
const MOST_STEPS = 200_000;

/** A YAML file's text, its nodes, and the data that PyYAML loads from it. */
export class YamlSource {
  readonly syntax: Syntax;
  readonly data: ValueMap;
  private stepsLeft = MOST_STEPS;

  constructor(readonly text: string) {
    this.syntax = readSyntax(text);
    const data = this.valueOf(this.syntax.root) ?? new Map<string, Value>();
    if (!(data instanceof Map)) throw this.broken(this.syntax.root, "the top level is not a map of keys");
    this.data = data;
    // The whole file was read within the limit, and no later lookup costs more, so the limit is lifted.
    this.stepsLeft = Infinity;
  }

  resolve(node: ParsedNode | null): ParsedNode | null {
    return isAlias(node) ? (this.syntax.aliases.get(node) ?? null) : node;
  }

  /** The map's entries by name, with those that it inherits through `<<`. */
  entries(map: YAMLMap.Parsed, isRepeated = false): Map<string, Entry> {
    const inherited = new Map<string, Entry>();
    const own = new Map<string, Entry>();
    const [merge, secondMerge] = map.items.filter(({ key }) => isScalar(key) && this.typeOf(key) === "merge");
    if (secondMerge) throw this.broken(secondMerge.key, "a key appears twice in one map");
    for (const entry of map.items) {
      if (isRepeated || isAlias(entry.key)) this.countStep(entry.key);
      if (entry === merge) {
        for (const parent of this.mergedMaps(entry).reverse()) {
          this.countStep(parent);
          for (const [name, parentEntry] of this.entries(parent, true)) inherited.set(name, parentEntry);
        }
        continue;
      }
      const name = this.nameOf(entry.key);
      if (own.has(name)) throw this.broken(entry.key, "a key appears twice in one map");
      own.set(name, entry);
    }
    return new Map([...inherited, ...own]);
  }

  /** A type such as `int`, or the whole tag where it is not one of YAML's own. */
  typeOf(scalar: Scalar.Parsed): string {
    if (scalar.tag) return scalar.tag.replace(STANDARD_TAG, "");
    return scalar.type === "PLAIN" ? typeOfPlain(scalar.source) : "str";
  }

  /** The scalar's text, corrected in the two places where the yaml package and PyYAML differ. */
  textOf(scalar: Scalar.Parsed): string {
    const token = scalar.srcToken;
    if (token?.type === "double-quoted-scalar" && token.source.includes("\\\n")) {
      // Each blank line after an escaped line break is a newline.
      const source = token.source.replace(/\\\n((?:[ \t]*\n)*)|\\./g, (escape, blanks?: string) =>
        blanks ? `${blanks.replace(/[ \t]*\n/g, "\\n")}\\\n` : escape,
      );
      return CST.resolveAsScalar({ ...token, source }).value;
    }
    // A `|` or `>` scalar that ends a file without a final newline has none either.
    const unended = token?.type === "block-scalar" && scalar.range[1] === this.text.length;
    return unended && this.text.slice(this.text.lastIndexOf("\n") + 1).trim()
      ? scalar.source.replace(/\n$/, "")
      : scalar.source;
  }

  private valueOf(reference: ParsedNode | null, isRepeated = false): Value {
    const node = this.resolve(reference);
    isRepeated ||= isAlias(reference);
    if (isRepeated) this.countStep(reference);
    if (isScalar(node)) return this.scalarValue(node);
    if (node?.tag && node.tag !== STANDARD_TAG + (isSeq(node) ? "seq" : "map")) {
      throw this.broken(node, "a value has a tag that is not plain data");
    }
    if (isSeq(node)) return node.items.map((item) => this.valueOf(item, isRepeated));
    if (!isMap(node)) return null;
    const [own, entries] = [new Set(node.items), [...this.entries(node, isRepeated)]];
    return new Map(entries.map(([name, entry]) => [name, this.valueOf(entry.value, isRepeated || !own.has(entry))]));
  }

  private scalarValue(scalar: Scalar.Parsed): ScalarValue {
    const value = readScalar(this.typeOf(scalar), this.textOf(scalar));
    if (value !== undefined) return value;
    if (scalar.tag) throw this.broken(scalar, "a value does not fit its tag, or starts with ! and needs quotes");
    throw this.broken(scalar, "a value looks like a date, number or YAML symbol but is none, and needs quotes");
  }

  /** Keys that are not strings, such as chat IDs, are named as JSON would name them. */
  private nameOf(key: ParsedNode): string {
    const node = this.resolve(key);
    if (!isScalar(node)) throw this.broken(key, "a key is a list or a map");
    if (node.type === "PLAIN" && node.source === "") throw this.broken(key, "a colon has no key before it");
    const value = this.scalarValue(node);
    return typeof value === "object" && value !== null ? Object.values(value).join() : String(value);
  }

  private mergedMaps({ key, value }: Entry): YAMLMap.Parsed[] {
    const node = this.resolve(value);
    return (isSeq(node) ? node.items : [node]).map((item) => {
      const map = this.resolve(item);
      if (!isMap(map)) throw this.broken(key, "<< needs a map, or a list of maps");
      return map;
    });
  }

  private countStep(node: ParsedNode | null): void {
    const repeated = this.resolve(node);
    // A long text costs more to read again than a short one.
    this.stepsLeft -= 1 + (isScalar(repeated) ? repeated.source.length / 100 : 0);
    if (this.stepsLeft < 0) throw this.broken(node, "aliases multiply into too many values");
  }

  private broken(node: ParsedNode | null, reason: string): BrokenFileError {
    return brokenAt(this.text, node?.range[0] ?? 0, reason);
  }
}
