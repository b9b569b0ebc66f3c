// A small Preloop: agents, their credentials, and the ping that tests a token. It can be made to fail.
import { execFileSync } from "node:child_process";
import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

/** Tiny Hermes releases that load plugins, and a release of the plugin that cannot be imported. */
export const versions = { hermes: "0.19.910", nextHermes: "0.19.911", brokenPlugin: "0.3.900" };

export function buildWheels(folder) {
  execFileSync("python3", [fileURLToPath(new URL("build.py", import.meta.url)), folder]);
  return folder;
}

const inDays = (days) => new Date(Date.now() + days * 86_400_000).toISOString().replace("Z", "");

export async function startStandIn({ address = "127.0.0.1" } = {}) {
  const preloop = {
    key: `account-${randomBytes(12).toString("hex")}`,
    agents: [],
    /** Every request, as `METHOD PATH`. */
    requests: [],
    /** Given a request, returns a status to answer it with, "silence", or nothing. */
    fail: () => undefined,
    addAgent(sourceId) {
      const agent = { id: randomUUID(), session_source_type: "hermes", session_source_id: sourceId, credentials: [] };
      preloop.agents.push(Object.assign(agent, { lifecycle_state: "active" }));
      return agent;
    },
    addCredential(agent, name, days = 365) {
      const token = `agt_${randomBytes(32).toString("base64url")}`;
      const credential = { id: randomUUID(), name, status: "active", key_prefix: token.slice(0, 12), token };
      agent.credentials.push(Object.assign(credential, { expires_at: inDays(days) }));
      return credential;
    },
    credentials: () => preloop.agents.flatMap(({ credentials }) => credentials),
    liveTokens: () =>
      preloop.agents
        .flatMap((agent) => (agent.lifecycle_state === "active" ? agent.credentials : []))
        .filter(({ status, expires_at }) => status === "active" && expires_at > inDays(0))
        .map(({ token }) => token),
    expireIn: (days) => preloop.credentials().forEach((credential) => (credential.expires_at = inDays(days))),
  };
  const shown = (credential) => ({ ...credential, token: undefined });

  function answer(request, bearer, query, body) {
    if (request === "POST /mcp/v1") return [preloop.liveTokens().includes(bearer) ? 200 : 401, {}];
    if (bearer !== preloop.key) return [401, { detail: "Invalid token" }];
    if (request === "GET /openai/v1/models") return [200, { data: [{ id: "team/mock" }] }];
    if (request === "GET /api/v1/agents") {
      const all = preloop.agents.filter((agent) => agent.session_source_id.includes(query.get("query") ?? ""));
      const [offset, limit] = [Number(query.get("offset")), Number(query.get("limit") ?? 20)];
      const items = all.slice(offset, offset + limit).map((agent) => ({ ...agent, credentials: undefined }));
      return limit > 100 ? [422, {}] : [200, { total: all.length, items }];
    }
    if (request === "POST /api/v1/auth/runtime-sessions/token") {
      const { session_source_id: id } = body;
      const agent = preloop.agents.find((one) => one.session_source_id === id) ?? preloop.addAgent(id);
      return agent.lifecycle_state === "active" ? [201, { token: "short-lived" }] : [403, {}];
    }

    const [, agentId, credentialId] = request.match(/agents\/([\w-]+)(?:\/credentials\/([\w-]+))?/) ?? [];
    const agent = preloop.agents.find(({ id }) => id === agentId);
    switch (agent && request.replace(`/api/v1/agents/${agentId}`, "").replace(`/${credentialId}`, "")) {
      case "PATCH ":
        agent.lifecycle_state = body.lifecycle_action === "decommission" ? "decommissioned" : "active";
        return [200, {}];
      case "GET /credentials":
        return [200, agent.credentials.map(shown)];
      case "POST /credentials": {
        if (agent.lifecycle_state !== "active") return [403, {}];
        if (agent.credentials.some(({ name }) => name === body.name)) return [400, {}];
        const credential = preloop.addCredential(agent, body.name, body.expires_in_days);
        return [201, { credential: shown(credential), token: credential.token }];
      }
      case "DELETE /credentials": {
        const credential = agent.credentials.find(({ id }) => id === credentialId);
        return [200, shown(Object.assign(credential, { status: "revoked" }))];
      }
      default:
        return [404, {}];
    }
  }

  const server = createServer(async (incoming, response) => {
    const { pathname, searchParams } = new URL(incoming.url, "http://preloop");
    const request = `${incoming.method} ${pathname}`;
    const body = JSON.parse((await text(incoming)) || "{}");
    preloop.requests.push(request);
    const failure = preloop.fail(request);
    if (failure === "silence") return;
    const bearer = incoming.headers.authorization?.replace(/^Bearer /, "");
    const [status, reply] = failure ? [failure, { detail: bearer }] : answer(request, bearer, searchParams, body);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  await once(server.listen(0, address), "listening");
  return Object.assign(preloop, {
    url: `http://${address}:${server.address().port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  });
}
