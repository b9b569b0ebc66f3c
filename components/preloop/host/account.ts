// Preloop's HTTP API, called with the account's token.
import { randomBytes } from "node:crypto";
import * as z from "zod";
import type { Secrets } from "../../../src/converge/index.js";
import { FleetError, messageOf } from "../../../src/errors.js";
import { fingerprint } from "../../../src/hash.js";
import { parseJson } from "../../../src/json.js";
import { describeSource } from "../../../src/secrets/reference.js";
import { issuerOf, type Enrolment } from "./enrolment.js";

const patienceSeconds = 20;
const pageSize = 100;
const lifetimeDays = 365;
/** The prefix of the names of the credentials that we create. An agent's other credentials are left alone. */
const ourName = "hermes-fleet-";

const id = z.string().regex(/^[\w-]+$/);
const agentsSchema = z.object({
  total: z.number(),
  items: z.array(
    z.object({ id, session_source_type: z.string(), session_source_id: z.string(), lifecycle_state: z.string() }),
  ),
});
const credentialSchema = z.object({
  id,
  name: z.string(),
  status: z.string(),
  key_prefix: z.string().nullish(),
  expires_at: z.string().nullish(),
});

export type Credential = z.infer<typeof credentialSchema>;

export interface Agent {
  id: string;
  /** `active`, `suspended` or `decommissioned`. */
  state: string;
  /** The credentials that we created, and that are not revoked. */
  credentials: Credential[];
  /** The credentials that someone else created, and that are not revoked. */
  others: Credential[];
}

export const isCredentialOf = (token: string | undefined, { key_prefix: prefix }: Credential): boolean =>
  Boolean(prefix && token?.startsWith(prefix));

/** The suffix of the names of the credentials that a fleet with this identity creates. */
export const fleetTag = (fleet?: string): string => (fleet ? `-of-${fingerprint(fleet)}` : "");

export const isOfAnotherFleet = ({ name }: Credential, fleet?: string): boolean =>
  name.includes("-of-") && !name.endsWith(fleetTag(fleet));

export class Account {
  constructor(
    private readonly enrolment: Pick<Enrolment, "url" | "token">,
    private readonly secrets: Secrets,
  ) {}

  async agent(sourceId: string): Promise<Agent | undefined> {
    for (let offset = 0; ; offset += pageSize) {
      const query = new URLSearchParams({ query: sourceId, limit: `${pageSize}`, offset: `${offset}` });
      const { total, items } = await this.call("GET", `/api/v1/agents?${query.toString()}`, agentsSchema);
      const found = items.find((one) => one.session_source_type === "hermes" && one.session_source_id === sourceId);
      if (found) {
        const all = await this.call("GET", `/api/v1/agents/${found.id}/credentials`, z.array(credentialSchema));
        const live = all.filter(({ status }) => status !== "revoked");
        const credentials = live.filter(({ name }) => name.startsWith(ourName));
        const others = live.filter((one) => !credentials.includes(one));
        return { id: found.id, state: found.lifecycle_state, credentials, others };
      }
      // A page may come back short, or empty, where the token may not see some agents.
      if (offset + pageSize >= total) return undefined;
    }
  }

  async models(): Promise<string[]> {
    const listing = z.object({ data: z.array(z.object({ id: z.string() })) });
    const { data } = await this.call("GET", "/openai/v1/models", listing);
    return data.map((model) => model.id);
  }

  /** Returns the agent, made or brought back if need be. */
  async enrol(sourceId: string, name: string): Promise<Agent> {
    const known = await this.agent(sourceId);
    if (known?.state === "decommissioned") {
      // Re-enrolling revives every token that was not revoked by name.
      await this.revoke(known, [...known.credentials, ...known.others]);
      await this.call("PATCH", `/api/v1/agents/${known.id}`, z.unknown(), { lifecycle_action: "reenroll" });
    }
    if (known) return known;
    // Opening a session is what creates an agent. The session's own token is dropped.
    await this.call("POST", "/api/v1/auth/runtime-sessions/token", z.unknown(), {
      session_source_type: "hermes",
      session_source_id: sourceId,
      runtime_principal_id: sourceId,
      runtime_principal_name: name,
      expires_in_minutes: 1,
    });
    const made = await this.agent(sourceId);
    if (!made) throw new FleetError(`${issuerOf(this.enrolment)} accepted agent ${sourceId}, but does not list it.`);
    return made;
  }

  mint(agent: Agent, fleet?: string): Promise<{ credential: Credential; token: string }> {
    const minted = z.object({ credential: credentialSchema, token: z.string().regex(/^[\w.~+/=-]{16,}$/) });
    return this.call("POST", `/api/v1/agents/${agent.id}/credentials`, minted, {
      // Preloop never accepts a name twice, even after its credential is revoked, so each has a random part.
      name: `${ourName}${randomBytes(6).toString("hex")}${fleetTag(fleet)}`,
      description: "Renewed and revoked by hermes-fleet",
      expires_in_days: lifetimeDays,
      scopes: ["mcp:read", "mcp:write"],
    });
  }

  async revoke(agent: Agent, credentials: Credential[]): Promise<void> {
    for (const credential of credentials) {
      const revoked = z.object({ status: z.literal("revoked") });
      await this.call("DELETE", `/api/v1/agents/${agent.id}/credentials/${credential.id}`, revoked);
    }
  }

  /** Revokes our tokens, and archives the agent unless it is suspended or somebody else has a token for it. */
  async release(agent: Agent): Promise<void> {
    await this.revoke(agent, agent.credentials);
    if (agent.state !== "active" || agent.others.length > 0) return;
    const change = { lifecycle_action: "decommission", reason: "Removed by hermes-fleet" };
    await this.call("PATCH", `/api/v1/agents/${agent.id}`, z.unknown(), change);
  }

  /** No error quotes a reply's body, which may hold a token. */
  private async call<Reply>(method: string, path: string, schema: z.ZodType<Reply>, body?: object): Promise<Reply> {
    const { url, token } = this.enrolment;
    const [server, request] = [issuerOf(this.enrolment), `${method} ${path.split("?")[0]}`];
    const bearer = this.secrets.valueOf(token.secret).trim();
    const checkToken = `check that ${describeSource(token.secret)} holds an API key that may manage agents there.`;
    if (!/^[!-~]+$/.test(bearer)) throw new FleetError(`the token for ${server} is not one word.`, checkToken);
    let status: number, text: string;
    try {
      const response = await fetch(url + path, {
        method,
        headers: { authorization: `Bearer ${bearer}`, "content-type": "application/json" },
        body: body && JSON.stringify(body),
        redirect: "manual",
        signal: AbortSignal.timeout(patienceSeconds * 1000),
      });
      [status, text] = [response.status, await response.text()];
    } catch (error) {
      const { name, cause } = error as Error & { cause?: { code?: string } };
      const why =
        name === "TimeoutError"
          ? `did not answer within ${patienceSeconds}s`
          : `cannot be reached (${cause?.code ?? messageOf(cause ?? error)})`;
      throw new FleetError(`${server} ${why}.`, "check preloop.url and the server, and try again.");
    }
    if (status >= 300)
      throw new FleetError(`${server} answered ${status} to ${request}.`, adviceOn(status, checkToken));
    const reply = parseJson(schema, text);
    if (reply !== undefined) return reply;
    throw new FleetError(`${server} gave an answer to ${request} that is not Preloop's.`, "check preloop.url.");
  }
}

function adviceOn(status: number, checkToken: string): string {
  if (status === 401 || status === 403) return checkToken;
  if (status === 429) return "it is limiting requests; try again later, or with fewer hosts at once.";
  return status >= 500 ? "try again once the server is well." : "check that preloop.url is the server's own address.";
}
