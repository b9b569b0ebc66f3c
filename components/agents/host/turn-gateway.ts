// A turn through the API server of the gateway that serves an agent.
import { randomUUID } from "node:crypto";
import * as z from "zod";
import type { Host } from "../../../src/converge/index.js";
import type { SharedFile } from "../../../src/formats/index.js";
import { configKeysOf, shortestApiKey } from "../../../src/hermes/channels.js";
import { abilitiesOf, newestTested } from "../../../src/hermes/releases.js";
import { parseJson } from "../../../src/json.js";
import { sh } from "../../../src/shell.js";
import { templateSource } from "../../../src/templates.js";
import type { DeclaredAgent } from "../declared.js";
import { failed, timedOut, type Request, type Turn } from "./turn-outcome.js";

/** Starts the id of each probe's session. The session is deleted, but Hermes's logs still name it. */
export const probeSessionPrefix = "hermes-fleet-probe-";

export interface ProfileFiles {
  config: SharedFile;
  env: SharedFile;
}

export interface Api {
  address: string;
  port: number;
  /** `/p/NAME` for a shared profile. */
  prefix: string;
  key: string;
}

/** The way in, as the host's files have it. `listener` is the profile whose gateway serves the agent. */
export function apiOf(
  host: Pick<Host, "target" | "redactor">,
  agent: DeclaredAgent,
  own: ProfileFiles,
  listener: ProfileFiles,
): Api | undefined {
  const { role } = agent.gateway ?? {};
  if (!role?.channels.includes("api_server")) return undefined;
  const version = host.target.release?.version ?? newestTested;
  const { sharesApiServer, keysApiByProfile } = abilitiesOf(version);
  const setting = (name: string): string | undefined => {
    const inConfig = configKeysOf("api_server", `extra.${name}`, version).map((key) => listener.config.get(key));
    const value = [listener.env.get(`API_SERVER_${name.toUpperCase()}`), ...inConfig].find(Boolean);
    if (typeof value !== "string" && typeof value !== "number") return undefined;
    return String(value).replace(/\$\{(?:env:)?(\w+)\}/g, (whole, variable: string) => {
      const filled = listener.env.get(variable);
      return typeof filled === "string" ? filled : whole;
    });
  };
  const isShared = role.home !== agent.folder;
  const key = isShared && keysApiByProfile ? own.env.get("API_SERVER_KEY") : setting("key");
  const [bound, port] = [setting("host") ?? "127.0.0.1", Number(setting("port") ?? 8642)];
  if (typeof key !== "string" || `${key}${bound}`.includes("${") || !Number.isInteger(port)) return undefined;
  if (isShared && (!sharesApiServer || key.length < shortestApiKey)) return undefined;
  host.redactor.add(key);
  const address = bound === "0.0.0.0" ? "127.0.0.1" : bound === "::" ? "::1" : bound;
  return { address, port, prefix: isShared ? `/p/${agent.profile}` : "", key };
}

const replySchema = z.object({
  text: z.string(),
  ending: z.enum(["expired", "refused"]).optional(),
  status: z.number().optional(),
  finish: z.string().optional(),
  error: z.string().optional(),
  tokens: z.number().optional(),
  isRecorded: z.boolean().optional(),
  model: z.string().optional(),
});

/** Undefined if nothing listens there. */
export async function askGateway(
  host: Host,
  agent: DeclaredAgent,
  api: Api,
  request: Request,
): Promise<Turn | undefined> {
  const { text, withinSeconds: seconds, isProbe: probe } = request;
  // With the profile, so that `status` can tell whose turn it was in a log that several share.
  const session = `${probe ? probeSessionPrefix : "hermes-fleet-ask-"}${randomUUID()}-${agent.profile}`;
  const encoded = JSON.stringify(JSON.stringify({ ...api, text, seconds, probe, session }));
  const { current } = host.layout;
  // Hermes keeps a copy of each request that failed, and 0.19 leaves it behind when the session is deleted.
  const script = sh`
    python=${current}/image-python
    [ -x "$python" ] || python=${current}/python
    printf %s ${`${templateSource("agents/turn.py")}\nmain(${encoded})\n`} | "$python" -I -S -
    rm -f ${agent.folder}/sessions/request_dump_${probeSessionPrefix}* 2>/dev/null || :`;
  const output = await host.run("asking the gateway", script, { timeoutMs: (seconds + 60) * 1000 });
  return turnIn(output, seconds);
}

/** Judges what `templates/agents/turn.py` printed. */
export function turnIn(output: string, seconds: number): Turn | undefined {
  const via = "gateway";
  const reply = parseJson(replySchema, output);
  if (!reply) return failed(via, `the gateway's reply could not be read: ${output}`);
  const { text, ending, status, finish, error, tokens, isRecorded, model } = reply;
  if (ending) return ending === "expired" ? timedOut(via, seconds) : undefined;
  if (status === 429 || status === 503) return { outcome: "unavailable", via, reason: error ?? "the gateway is busy" };
  // Hermes answers 200 even when its model is dead. When 0.22 finds no credential it even says `stop`, with the
  // error as the answer, and only the lack of a session gives that away.
  const hasFailed = error !== undefined || !finish || finish === "error" || (!tokens && isRecorded === false);
  if (!hasFailed && text.trim()) return { outcome: "answered", via, text, model };
  // A release that lacks its translations says only the name of the message.
  if (text.includes("api_server.provider_error_line")) return failed(via, "Hermes found no credential for the model");
  return failed(via, error ?? (text || "the answer was empty"));
}
