// Small edits to an inventory file, which leave every other byte as it was.
import { isAlias, isMap, isScalar, LineCounter, parse, parseAllDocuments, visit } from "yaml";
import type { Document, Pair, ParsedNode, Scalar, YAMLMap } from "yaml";
import type { Place } from "../inventory/tree.js";

type Entry = Pair<ParsedNode, ParsedNode>;
type Values = Record<string, string>;

export class SourceFile {
  private readonly bom: string;
  private readonly text: string;
  private readonly lines = new LineCounter();
  /** By the line and column of each key. */
  private readonly entries = new Map<string, [Entry, Document]>();
  /** By where each starts, so that the same edit made for many hosts is made once. */
  private readonly edits = new Map<number, { end: number; text: string }>();

  constructor(content: string) {
    this.bom = content.startsWith("\ufeff") ? "\ufeff" : "";
    this.text = content.slice(this.bom.length);
    for (const document of parseAllDocuments(this.text, { lineCounter: this.lines, uniqueKeys: false })) {
      visit(document, {
        Pair: (_, pair) => {
          const { line, col } = this.lines.linePos((pair as Entry).key.range[0]);
          this.entries.set(`${line}:${col}`, [pair as Entry, document]);
        },
      });
    }
  }

  /** What the key at a place holds. Through an alias, that is the anchored value. */
  scalarAt(place: Place): Scalar.Parsed | undefined {
    const [{ value } = { value: undefined }, document] = this.entries.get(`${place.line}:${place.column}`) ?? [];
    const node = isAlias(value) ? value.resolve(document!) : value;
    return isScalar(node) ? (node as Scalar.Parsed) : undefined;
  }

  replace(node: ParsedNode, value: string): void {
    const [start, end] = node.range;
    const quote = /^["']/.exec(this.text[start]!)?.[0];
    const lineEnd = /\s*$/.exec(this.text.slice(start, end))![0];
    this.edits.set(start, { end, text: (quote ? quote + value + quote : spell(value)) + lineEnd });
  }

  /** Sets keys of `hermes` in the host's own entry, which is at `place`. */
  override(place: Place, values: Values): void {
    const host = this.entries.get(`${place.line}:${place.column}`)?.[0].value;
    if (!isMap(host)) return;
    const hermes = valueOf(host, "hermes");
    const pairs = (some: Values): string[] => Object.entries(some).map(([key, value]) => `${key}: ${spell(value)}`);
    if (isAlias(hermes)) {
      const [start, end] = hermes.range;
      this.edits.set(start, { end, text: `{ <<: *${hermes.source}, ${pairs(values).join(", ")} }` });
    } else if (isMap(hermes)) {
      const added = { ...values };
      for (const [key, value] of Object.entries(values)) {
        const old = valueOf(hermes, key);
        if (!old) continue;
        this.replace(old, value);
        delete added[key];
      }
      if (Object.keys(added).length > 0) this.append(hermes, pairs(added));
    } else {
      this.append(host, [`hermes: { ${pairs(values).join(", ")} }`]);
    }
  }

  edited(): string {
    const backwards = [...this.edits].sort(([a], [b]) => b - a);
    const apply = (whole: string, [start, { end, text }]: (typeof backwards)[number]): string =>
      whole.slice(0, start) + text + whole.slice(end);
    return this.bom + backwards.reduce(apply, this.text);
  }

  private append(map: YAMLMap.Parsed, pairs: string[]): void {
    const insert = (at: number, text: string): void => {
      // A nested map that ends where its parent does was edited first, and its lines come first.
      this.edits.set(at, { end: at, text: (this.edits.get(at)?.text ?? "") + text });
    };
    const last = map.items.at(-1);
    if (!last) return insert(map.range[0] + 1, ` ${pairs.join(", ")} `);
    const end = endOf(last);
    if (map.flow) return insert(end, `, ${pairs.join(", ")}`);

    const newline = /\r?\n/.exec(this.text)?.[0] ?? "\n";
    const indent = " ".repeat(this.lines.linePos(map.items[0]!.key.range[0]).col - 1);
    const lines = pairs.map((pair) => indent + pair).join(newline);
    const nextLine = this.text.indexOf("\n", end - 1) + 1;
    return nextLine > 0 ? insert(nextLine, lines + newline) : insert(this.text.length, newline + lines);
  }
}

function valueOf(map: YAMLMap.Parsed, name: string): ParsedNode | undefined {
  return map.items.find(({ key }) => isScalar(key) && key.value === name)?.value ?? undefined;
}

/** A block map's own range takes in the comments below it, which are about whatever comes next. */
function endOf({ key, value }: Pair<ParsedNode, ParsedNode | null>): number {
  return isMap(value) && !value.flow ? endOf(value.items.at(-1)!) : (value ?? key).range[1];
}

/** A commit can happen to read as a number. */
function spell(value: string): string {
  return parse(value) === value ? value : `"${value}"`;
}
