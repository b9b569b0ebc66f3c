// The part of a Chorus server that a gateway meets before it gets any work.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/**
 * `agents` maps each valid key to its agent. `trouble` is a status to answer everything with, or `slow`.
 * With `registers: false`, streams are refused. `checkIns` lists the key of each, and `connections` what is live.
 */
export async function startChorus(address) {
  const chorus = { agents: new Map(), checkIns: [], connections: new Map(), trouble: undefined, registers: true };
  const server = createServer((request, response) => {
    // The plugin's stand-in has no watchdog, and would wait for a stream for ever.
    if (chorus.trouble === "slow") return request.method === "GET" && refuse(response, 504);
    const key = /^Bearer (.+)$/.exec(request.headers.authorization ?? "")?.[1];
    const { pathname, searchParams } = new URL(request.url, chorus.url);
    if (chorus.trouble || !chorus.agents.has(key)) refuse(response, chorus.trouble ?? 401);
    else if (pathname === "/api/mcp" && request.method === "POST") void call(key, request, response);
    else if (pathname === "/api/events/notifications") stream(key, searchParams, response);
    else refuse(response, 405);
  });

  async function call(key, request, response) {
    if (!request.headers.accept?.includes("text/event-stream")) return refuse(response, 406);
    const { id, method, params } = await json(request);
    if (id === undefined) return response.writeHead(202).end();
    if (params?.name === "chorus_checkin") chorus.checkIns.push(key);
    const result = {
      initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo },
      ping: {},
      "tools/list": { tools: [{ name: "chorus_checkin", inputSchema: { type: "object" } }] },
      "tools/call": { content: [{ type: "text", text: JSON.stringify({ agent: chorus.agents.get(key) }, null, 2) }] },
    }[method];
    response.writeHead(200, eventStream).end(`event: message\n${event({ jsonrpc: "2.0", id, result })}`);
  }

  function stream(key, query, response) {
    if (!chorus.registers) return refuse(response, 503);
    const place = `${chorus.agents.get(key).uuid} ${query.get("host")} ${query.get("cwd")}`;
    response.writeHead(200, eventStream);
    if (chorus.connections.has(place)) return response.end(event({ type: "connection_conflict" }));
    chorus.connections.set(
      place,
      response.on("close", () => chorus.connections.delete(place)),
    );
    response.write(event({ type: "connection_registered", connectionUuid: randomUUID(), connectedAt: new Date() }));
  }

  await once(server.listen(0, address), "listening");
  const { port } = server.address();
  return Object.assign(chorus, {
    url: `http://${address}:${port}`,
    /** Returns the owner's UUID. */
    addAgent(key, { uuid = randomUUID(), owner = { uuid: randomUUID(), name: "Owner" } } = {}) {
      chorus.agents.set(key, { uuid, owner });
      return owner?.uuid;
    },
    dropStreams: () => chorus.connections.forEach((response) => response.destroy()),
    reopen: () => once(server.listen(port, address), "listening"),
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  });
}

const serverInfo = { name: "chorus-stand-in", version: "0" };
const eventStream = { "content-type": "text/event-stream" };
const event = (data) => `data: ${JSON.stringify(data)}\n\n`;

function refuse(response, status) {
  response.writeHead(status, { "content-type": "application/json" }).end('{"success":false,"error":"refused"}');
}
