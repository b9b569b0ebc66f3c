// A download server that can misbehave, and the stand-in for llama.cpp, packed as its makers pack it.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const standIn = (name) => readFileSync(new URL(`../lab/stand-ins/local-model/${name}`, import.meta.url));

export const hashOf = (bytes) => createHash("sha256").update(bytes).digest("hex");

/**
 * Like a model hub, it redirects to where a file is. Set `status` to refuse everything, `ignoresRanges`, or `cutAt`
 * to drop the next whole download after that many bytes. `downloads` lists each request that asks for a file's end.
 */
export async function startDownloads(address) {
  const files = new Map();
  const hub = { downloads: [] };
  const server = createServer(({ url, headers }, response) => {
    if (hub.status) return response.writeHead(hub.status).end();
    if (!url.startsWith("/blobs")) return response.writeHead(302, { location: `/blobs${url}` }).end();
    const name = url.slice("/blobs/".length);
    const bytes = files.get(name);
    if (!bytes) return response.writeHead(404).end();
    const [, from = 0, to] = /(\d+)-(\d+)?/.exec(headers.range) ?? [];
    if (to === undefined) hub.downloads.push(`${name} from ${from}`);
    const isRange = headers.range && !hub.ignoresRanges;
    const body = isRange ? bytes.subarray(Number(from), Number(to ?? Infinity) + 1) : bytes;
    const range = isRange && { "content-range": `bytes ${from}-${Number(from) + body.length - 1}/${bytes.length}` };
    response.writeHead(isRange ? 206 : 200, { "content-length": body.length, ...range });
    if (!hub.cutAt || to !== undefined) return response.end(body);
    response.write(body.subarray(0, hub.cutAt), () => response.socket.end());
    hub.cutAt = undefined;
  });
  await once(server.listen(0, address), "listening");
  const url = `http://${address}:${server.address().port}`;
  return Object.assign(hub, {
    url,
    /** Returns the file's pin. */
    offer(name, bytes) {
      files.set(name, Buffer.from(bytes));
      return { url: `${url}/${name}`, sha256: hashOf(bytes) };
    },
    close: () => server.close().closeAllConnections(),
  });
}

function packed(name, files) {
  const folder = mkdtempSync(join(tmpdir(), "model-server-"));
  try {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content, { mode: 0o755 });
    }
    execFileSync("bsdtar", ["-acf", name, ...Object.keys(files)], { cwd: folder });
    return readFileSync(join(folder, name));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export function llamaArchive() {
  return packed("llama.tar.gz", {
    "llama-b9222/llama-server":
      '#!/bin/sh\nPATH=$PATH:/usr/local/bin exec python3.11 -S "${0%/*}/llama_server.py" "$@"\n',
    "llama-b9222/llama_server.py": standIn("llama_server.py"),
    "llama-b9222/answering.py": standIn("answering.py"),
  });
}
