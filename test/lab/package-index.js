// What the internet is to Hermes's package manager: its tools, and an index of wheels.
// The lab's locks name a closed loopback port, so a host reaches this only as its proxy, and only where it is told to.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createReadStream, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { cached } from "./cache.js";

/** PM takes plain HTTP only from loopback. */
export const indexUrl = "http://127.0.0.1:1";

export async function startIndex({ address = "127.0.0.1" } = {}) {
  const folder = cached("hermes/pm-downloads");
  const index = {
    /** The path of every request, answered or not. */
    requests: [],
    /** Paths that match get a 404. `/./` switches the index off. */
    withheld: undefined,
  };
  const server = createServer(({ url, method }, response) => {
    const { origin, pathname } = new URL(url, indexUrl);
    index.requests.push(pathname);
    const [, section, name = ""] = decodeURIComponent(pathname).split("/");
    const file = join(folder, section, basename(name));
    if (origin !== indexUrl || index.withheld?.test(pathname)) return response.writeHead(404).end();
    if (section === "simple") return listWheels(join(folder, "wheels"), name, response);
    if (!["tools", "wheels"].includes(section) || !name || !existsSync(file)) return response.writeHead(404).end();
    response.writeHead(200, { "content-length": statSync(file).size });
    if (method === "HEAD") response.end();
    else createReadStream(file).pipe(response);
  });
  await once(server.listen(0, address), "listening");
  return Object.assign(index, {
    /** The variables that lead to it. */
    installEnv: { http_proxy: `http://${address}:${server.address().port}` },
    async close() {
      server.closeAllConnections();
      await once(server.close(), "close");
    },
  });
}

function listWheels(folder, project, response) {
  const links = readdirSync(folder)
    .filter((file) => file.split("-")[0].toLowerCase().replace(/[_.]+/g, "-") === project)
    .map((file) => {
      const hash = createHash("sha256").update(readFileSync(join(folder, file)));
      return `<a href="/wheels/${file}#sha256=${hash.digest("hex")}">${file}</a>`;
    });
  response.writeHead(links.length > 0 ? 200 : 404, { "content-type": "text/html" }).end(links.join("\n"));
}
