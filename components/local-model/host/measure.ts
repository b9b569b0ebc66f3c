// Reads a model's size and metadata before the download. The host fetches them, as only it may reach the source.
import { readWithRetries, type Host } from "../../../src/converge/index.js";
import { FleetError, messageOf } from "../../../src/errors.js";
import { sh } from "../../../src/shell.js";
import type { Facts } from "./fit.js";
import { shapeOfConfig, shapeOfGguf, type Shape } from "./metadata.js";

interface Piece {
  bytes: Buffer;
  /** The size of the whole file, in bytes. */
  size: number;
}

const largestConfig = 1024 * 1024;

/** `sources` gives the URL or path of each file by name, and `main` names the one that holds the metadata. */
export async function measure(
  host: Host,
  sources: Record<string, string>,
  main: string,
): Promise<{ facts: Facts; sizes: Map<string, number> }> {
  const peek = async (name: string, first: number, last: number): Promise<Piece> => {
    const script = sh`peek ${sources[name]!} ${first} ${last} ${name}`;
    return pieceOf(await readWithRetries(host, "measuring the model", script), first, last);
  };
  const sizes = new Map<string, number>();
  for (const name of Object.keys(sources)) sizes.set(name, (await peek(name, 0, 0)).size);
  const read = async (first: number, last: number): Promise<Buffer> =>
    first < sizes.get(main)! ? (await peek(main, first, last)).bytes : Buffer.alloc(0);
  const bytes = [...sizes.values()].reduce((sum, size) => sum + size, 0);
  return { facts: { format: 1, bytes, ...(await shapeOf(main, read)) }, sizes };
}

async function shapeOf(name: string, read: (first: number, last: number) => Promise<Buffer>): Promise<Shape> {
  try {
    if (name.endsWith(".json")) return shapeOfConfig(parseConfig(await read(0, largestConfig)));
    const { gguf } = await import("@huggingface/gguf");
    // The library asks for ranges of a URL, and each is read through the host instead.
    const { metadata } = await gguf("http://model.invalid", {
      async fetch(_url, request) {
        const [first = 0, last = 0] = new Headers(request?.headers).get("range")!.match(/\d+/g)!.map(Number);
        return new Response(new Uint8Array(await read(first, last)));
      },
    });
    return shapeOfGguf({ ...metadata });
  } catch (error) {
    if (error instanceof FleetError) throw error;
    throw new FleetError(
      `the metadata of ${name} cannot be read: ${messageOf(error)}.`,
      "check that localModel.model.url gives the model itself, and not a page about it.",
    );
  }
}

function parseConfig(bytes: Buffer): Record<string, unknown> {
  // Python writes Infinity, which JSON lacks.
  return JSON.parse(bytes.toString().replace(/-?\bInfinity\b/g, "0")) as Record<string, unknown>;
}

/** Redirects and proxies each put a block of headers before the last one. */
export function pieceOf(answer: Buffer, first: number, last: number): Piece {
  let [headers, body] = ["", answer];
  for (let end; body.toString("latin1", 0, 5) === "HTTP/" && (end = body.indexOf("\r\n\r\n")) >= 0;) {
    [headers, body] = [body.toString("latin1", 0, end), body.subarray(end + 4)];
  }
  const isRange = /^\S+ 206/.test(headers);
  const size = (isRange ? /^content-range:.*\/(\d+)/im : /^content-length: *(\d+)/im).exec(headers)?.[1];
  if (size === undefined) {
    throw new FleetError(
      "the model's server does not say how large it is.",
      "check localModel.model.url, or put a copy on the host and give its path.",
    );
  }
  return { bytes: isRange ? body : body.subarray(first, last + 1), size: Number(size) };
}
