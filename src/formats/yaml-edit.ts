import { isAlias, isMap, type YAMLMap } from "yaml";
import type { Json } from "../json.js";
import { YamlSource, type Entry } from "./yaml-read.js";
import { writeKey } from "./yaml-scalar.js";
import { addEntry, removeEntry, replaceValue, splice, startFile } from "./yaml-splice.js";
import { copyOf, write } from "./yaml-write.js";

/** Sets the key, or removes it where the value is `undefined`. The caller checks what the new text means. */
export function editKey(source: YamlSource, path: string[], value: Json | undefined): YamlSource {
  const { syntax } = source;
  if (!isMap(syntax.root) || syntax.root.items.length === 0) {
    return new YamlSource(startFile(syntax, writeKey(path[0]!), write(nest(path.slice(1), value ?? null))));
  }
  let map: YAMLMap.Parsed = syntax.root;
  for (let depth = 0; ; depth++) {
    const name = path[depth]!;
    const below = path.slice(depth + 1);
    const entry = source.entries(map).get(name);
    const child = source.resolve(entry?.value ?? null);
    if (entry && below.length > 0 && isMap(child) && child.items.length > 0) {
      const copied = ownCopy(source, map, entry);
      if (copied !== undefined) return editKey(new YamlSource(copied), path, value);
      map = child;
      continue;
    }
    const own = entry && map.items.includes(entry) ? entry : undefined;
    if (value === undefined) return own ? new YamlSource(removeEntry(syntax, map, own)) : source;
    const written = write(nest(below, value));
    return new YamlSource(
      own ? replaceValue(syntax, map, own, written) : addEntry(syntax, map, writeKey(name), written),
    );
  }
}

function nest(path: string[], value: Json): Json {
  return path.reduceRight((inner, name) => ({ [name]: inner }), value);
}

/** A map that is reached through an alias or `<<` is shared with other keys, so it is copied before it is edited. */
function ownCopy(source: YamlSource, map: YAMLMap.Parsed, entry: Entry): string | undefined {
  const inherited = !map.items.includes(entry);
  if (!inherited && !isAlias(entry.value)) return undefined;
  const copy = { inline: copyOf(source, entry.value) };
  return inherited
    ? addEntry(source.syntax, map, copyOf(source, entry.key), copy)
    : replaceValue(source.syntax, map, entry, copy);
}

/** PyYAML writes `*id001` wherever Python used one object twice. Such values are not meant to change together. */
export function withoutGeneratedAliases(source: YamlSource): YamlSource {
  const generated = [...source.syntax.aliases].filter(([alias]) => /^id\d{3,}$/.test(alias.source));
  const text = generated.reduceRight(
    (text, [{ range }, target]) => splice(text, { start: range![0], end: range![1] }, copyOf(source, target)),
    source.text,
  );
  return text === source.text ? source : new YamlSource(text);
}

/** Adds a final newline. A block scalar at the end gets the `-` indicator, or the newline would join its value. */
export function withFinalNewline(source: YamlSource): YamlSource {
  const { text, blockScalars } = source.syntax;
  if (/(^|\n) *$/.test(text)) return text.endsWith(" ") ? new YamlSource(text.replace(/(^|\n) +$/, "$1")) : source;
  const start = blockScalars.find(({ end }) => end === text.length)?.start ?? text.length;
  const stripped = text.slice(start).replace(/^([|>])[-+]?(\d?)[-+]?/, "$1$2-");
  return new YamlSource(`${text.slice(0, start)}${stripped}\n`);
}
