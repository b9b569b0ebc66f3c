// Small edits to an inventory file, which leave every other byte as it was.
import { isAlias, isMap, isPair, isScalar, LineCounter, parse, parseAllDocuments, visit } from "yaml";
import type { Document, Pair, ParsedNode, Scalar, YAMLMap } from "yaml";
import type { Place } from "../../inventory/tree.js";

type Entry = Pair<ParsedNode, ParsedNode>;
type Values = Record<string, string | null>;

interface Located {
  entry: Entry;
  map: YAMLMap.Parsed;
  document: Document;
  /** The entry whose value is that map. */
  parent?: Located;
}

export class SourceFile {
  private readonly bom: string;
  private readonly text: string;
  private readonly lines = new LineCounter();
  /** By the line and column of each key. */
  private readonly entries = new Map<string, Located>();
  /** By where each starts, so that the same edit made for many hosts is made once. */
  private readonly edits = new Map<number, { end: number; text: string }>();

  constructor(content: string) {
    this.bom = content.startsWith("\ufeff") ? "\ufeff" : "";
    this.text = content.slice(this.bom.length);
    for (const document of parseAllDocuments(this.text, { lineCounter: this.lines, uniqueKeys: false })) {
      visit(document, {
        Pair: (_, pair, path) => {
          const [above, map] = path.slice(-2);
          const parent = isPair(above) ? this.entries.get(this.positionOf(above as Entry)) : undefined;
          const entry = pair as Entry;
          this.entries.set(this.positionOf(entry), { entry, map: map as YAMLMap.Parsed, document, parent });
        },
      });
    }
  }

  /** The value of the key at a place. Through an alias, that is the anchored value. */
  scalarAt(place: Place): Scalar.Parsed | undefined {
    const { entry, document } = this.at(place) ?? {};
    const node = isAlias(entry?.value) ? entry.value.resolve(document!) : entry?.value;
    return isScalar(node) ? (node as Scalar.Parsed) : undefined;
  }

  replace(node: ParsedNode, value: string | null): void {
    const [start, end] = node.range;
    const quote = value !== null && /^["']/.exec(this.text.slice(start, end))?.[0];
    const lineEnd = /\s*$/.exec(this.text.slice(start, end))![0];
    const gap = start === end && this.text[start - 1] === ":" ? " " : "";
    this.edits.set(start, { end, text: gap + (quote ? quote + value + quote : spell(value)) + lineEnd });
  }

  /** Adds a key after the one at a place. */
  addAfter(place: Place, key: string, value: string): void {
    const found = this.at(place);
    if (found) this.append(found.map, [`${key}: ${spell(value)}`], found.entry);
  }

  /** Removes the key at a place, and a `hermes` that had nothing else. */
  remove(place: Place): void {
    const found = this.at(place);
    if (!found) return;
    const { parent } = found;
    const empties = found.map.items.length === 1 && parent && String(parent.entry.key) === "hermes";
    const { entry, map } = empties ? parent : found;
    const cut = (start: number, end: number, text = ""): void => void this.edits.set(start, { end, text });
    const index = map.items.indexOf(entry);
    const [previous, next] = [map.items[index - 1], map.items[index + 1]];
    const [start, end] = [entry.key.range[0], endOf(entry)];
    if (!previous && !next) cut(start, end, map.flow ? "" : "{}");
    else if (!map.flow) cut(this.text.lastIndexOf("\n", start) + 1, this.lineAfter(end) ?? this.text.length);
    else if (next) cut(start, next.key.range[0]);
    else cut(endOf(previous!), end);
  }

  /** Sets keys of `hermes` in the host's own entry, which is at `place`. */
  override(place: Place, values: Values): void {
    const host = this.at(place)?.entry.value;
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

  private at({ line, column }: Place): Located | undefined {
    return this.entries.get(`${line}:${column}`);
  }

  private positionOf({ key }: Entry): string {
    const { line, col } = this.lines.linePos(key.range[0]);
    return `${line}:${col}`;
  }

  /** Where the next line starts, if there is one. */
  private lineAfter(end: number): number | undefined {
    return this.text.indexOf("\n", end - 1) + 1 || undefined;
  }

  private append(map: YAMLMap.Parsed, pairs: string[], last = map.items.at(-1)): void {
    const insert = (at: number, text: string): void => {
      // A nested map that ends where its parent does was edited first, and its lines come first.
      this.edits.set(at, { end: at, text: (this.edits.get(at)?.text ?? "") + text });
    };
    if (!last) return insert(map.range[0] + 1, ` ${pairs.join(", ")} `);
    const end = endOf(last);
    if (map.flow) return insert(end, `, ${pairs.join(", ")}`);

    const newline = /\r?\n/.exec(this.text)?.[0] ?? "\n";
    const indent = " ".repeat(this.lines.linePos(map.items[0]!.key.range[0]).col - 1);
    const lines = pairs.map((pair) => indent + pair).join(newline);
    const nextLine = this.lineAfter(end);
    return nextLine ? insert(nextLine, lines + newline) : insert(this.text.length, newline + lines);
  }
}

function valueOf(map: YAMLMap.Parsed, name: string): ParsedNode | undefined {
  return map.items.find(({ key }) => isScalar(key) && key.value === name)?.value ?? undefined;
}

/** A block map's own range takes in the comments below it, which are about whatever comes next. */
function endOf({ key, value }: Pair<ParsedNode, ParsedNode | null>): number {
  return isMap(value) && !value.flow ? endOf(value.items.at(-1)!) : (value ?? key).range[1];
}

/** A commit or a branch can happen to read as a number. */
function spell(value: string | null): string {
  if (value === null) return "null";
  return parse(value) === value ? value : `"${value}"`;
}
