import { isUtf8 } from "node:buffer";
import { FleetError } from "../errors.js";
import type { Json, JsonMap } from "../json.js";

export interface Format {
  /** Throws BrokenFileError for a file that Hermes could not load, or that can be read in two ways. */
  parse(bytes: Buffer): SharedFile;
}

/** A file that Hermes and its user also write. Keys are spelt as `joinKey` gives them. */
export interface SharedFile {
  get(key: string): Json | undefined;
  values(): JsonMap;
  /** The file's text with these keys set, or removed where the value is `undefined`. This object stays as it is. */
  edit(edits: Map<string, Json | undefined>): string;
}

/** The reason never quotes the file, which may contain secrets. */
export class BrokenFileError extends FleetError {
  constructor(
    readonly line: number,
    readonly reason: string,
  ) {
    super(`line ${line}: ${reason}`, "correct that line on the host.");
  }
}

export function brokenAt(text: string, offset: number, reason: string): BrokenFileError {
  return new BrokenFileError(text.slice(0, offset).split("\n").length, reason);
}

export interface Decoded {
  /** With LF line ends, as Python reads it, and without the byte order mark. */
  text: string;
  bom: string;
  /** The line ending (LF or CRLF) of the file's first line. An edit gives it to every line. */
  newline: string;
}

export function decode(bytes: Buffer): Decoded {
  if (!isUtf8(bytes)) {
    const lines = bytes.toString("latin1").split("\n");
    const index = lines.findIndex((line) => !isUtf8(Buffer.from(line, "latin1")));
    throw new BrokenFileError(index + 1, "the text is not UTF-8");
  }
  const raw = bytes.toString();
  const bom = raw.startsWith("\ufeff") ? "\ufeff" : "";
  return { text: raw.slice(bom.length).replace(/\r\n?/g, "\n"), bom, newline: /\r?\n/.exec(raw)?.[0] ?? "\n" };
}
