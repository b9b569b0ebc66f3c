const SEGMENT = /[\w-]+|"(?:\\.|[^"\\])*"/gs;
const KEY = new RegExp(`^(?:${SEGMENT.source})(?:\\.(?:${SEGMENT.source}))*$`, "s");

/** Names a key inside a file: `model.default`, or `providers."api.example.net".url` where a segment needs quotes. */
export function joinKey(path: string[]): string {
  return path.map((segment) => (/^[\w-]+$/.test(segment) ? segment : JSON.stringify(segment))).join(".");
}

export function splitKey(key: string): string[] {
  if (!KEY.test(key)) throw new RangeError(`${JSON.stringify(key)} is not a dotted key`);
  return [...key.matchAll(SEGMENT)].map(([segment]) =>
    segment.startsWith('"') ? (JSON.parse(segment) as string) : segment,
  );
}
