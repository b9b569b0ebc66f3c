// Small edits to an inventory file, which leave every other byte as it was.
import { isAlias, isMap, isPair, isScalar, isSeq, LineCounter, parse, parseAllDocuments, visit } from "yaml";
import type { Document, Pair, ParsedNode, Scalar, YAMLMap } from "yaml";
import type { Json } from "../../json.js";
import type { Place } from "../tree.js";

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
  private readonly tops: YAMLMap.Parsed[] = [];
  /** By the line and column of each key. */
  private readonly entries = new Map<string, Located>();
  /** By where each starts, so that the same edit made for many hosts is made once. */
  private readonly edits = new Map<number, { end: number; text: string }>();

  constructor(content: string) {
    this.bom = content.startsWith("\ufeff") ? "\ufeff" : "";
    this.text = content.slice(this.bom.length);
    for (const document of parseAllDocuments(this.text, { lineCounter: this.lines, uniqueKeys: false })) {
      if (isMap(document.contents)) this.tops.push(document.contents);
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

  /** Gives the key at a place another value. False if that is an alias, has an anchor or is a template. */
  replaceAt(place: Place, value: Json): boolean {
    const node = this.at(place)?.entry.value;
    if (!node || isAlias(node) || isMap(node) || node.anchor) return false;
    this.overwrite(this.at(place)!.entry, value);
    return true;
  }

  has(key: string): boolean {
    return this.tops.some((top) => valueOf(top, key));
  }

  /** Sets a value by its path from the top of the file, and makes the maps on the way. One call for each instance. */
  set(path: string[], value: Json, map = this.tops.find((top) => valueOf(top, path[0]!))!): void {
    const [key = "", ...rest] = path;
    const nested = rest.reduceRight<Json>((inner, step) => ({ [step]: inner }), value);
    const entry = map.items.find((one) => isScalar(one.key) && String(one.key.value) === key) as Entry | undefined;
    if (!entry) return this.append(map, [`${inFlow(key)}: ${inFlow(nested)}`]);
    const child = entry.value;
    if (rest.length > 0 && isMap(child) && child.items.length > 0) return this.set(rest, value, child);
    if (rest.length > 0 && isAlias(child)) {
      const [start, end] = child.range;
      return void this.edits.set(start, { end, text: `{ <<: *${child.source}, ${inFlow(nested).slice(2)}` });
    }
    // An entry of `hosts` gets a line of its own, even as the first.
    if (path.length === 2 && this.tops.includes(map) && !map.flow) {
      const newline = /\r?\n/.exec(this.text)?.[0] ?? "\n";
      const text = `:${newline}  ${inFlow(rest[0]!)}: ${inFlow(value)}`;
      return void this.edits.set(entry.key.range[1], {
        end: Math.max(child?.range[1] ?? 0, entry.key.range[1] + 1),
        text,
      });
    }
    this.overwrite(entry, nested);
  }

  /** From the colon on, since a list or a text may start on the next line. */
  private overwrite(entry: Entry, value: Json): void {
    const [start, end] = [entry.key.range[1], endOf(entry)];
    const lineEnd = /(\r?\n\s*)?$/.exec(this.text.slice(start, end))![0];
    const gap = this.text[end] === "#" && !lineEnd ? " " : "";
    this.edits.set(start, { end, text: `: ${inFlow(value)}${gap}${lineEnd}` });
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
  return endOfNode(value ?? key);
}

function endOfNode(node: ParsedNode): number {
  if (isMap(node) && !node.flow) return endOf(node.items.at(-1)!);
  return isSeq(node) && !node.flow ? endOfNode(node.items.at(-1)!) : node.range[1];
}

/** One line that means the same inside brackets and out, and to Hermes's YAML 1.1 too. */
function inFlow(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(inFlow).join(", ")}]`;
  if (value === null || typeof value !== "object") {
    const isPlain = typeof value === "string" && /^[A-Za-z_/][\w./@-]*$/.test(value);
    return isPlain && parse(value, { version: "1.1" }) === value && parse(value) === value ? value : quoted(value);
  }
  const pairs = Object.entries(value).map(([key, member]) => `${inFlow(key)}: ${inFlow(member)}`);
  return pairs.length > 0 ? `{ ${pairs.join(", ")} }` : "{}";
}

/** JSON leaves some characters bare that YAML does not allow, or that an editor would not show. */
function quoted(value: Json): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[\x7f-\xa0\u200b\u2028\u2029\ufeff\ufffe\uffff]/g, escape);
}

/** A commit or a branch can happen to read as a number. */
function spell(value: string | null): string {
  if (value === null) return "null";
  return parse(value) === value ? value : `"${value}"`;
}
