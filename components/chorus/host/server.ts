// Requests to a Chorus server. The host sends them, because the controller may have no route to that server.
import { parseJson } from "../../../src/json.js";
import * as z from "zod";
import type { Host, Observed } from "../../../src/converge/index.js";
import { FleetError } from "../../../src/errors.js";
import { profileOf } from "../../../src/hermes/profile-folders.js";
import type { SecretRef } from "../../../src/secrets/reference.js";
import { sh } from "../../../src/shell.js";
import { keyVariable, urlVariable } from "./variables.js";

export interface ChorusAgent {
  url: string;
  key: SecretRef;
  workdir: string;
  /** The gateway's own variables that bear on Chorus: proxies, certificates and allowlists. */
  environment: Record<string, string>;
}

/** By the folder of each profile that is in service. */
export type ChorusAgents = Record<string, ChorusAgent>;

const limitSeconds = 10;

export const nameOf = (folder: string): string => `profile ${profileOf(folder)}`;

/** Shell that sends `$key`, on standard input, and ends with a line of the HTTP status and curl's exit code. */
function post({ url, environment }: ChorusAgent, message: object, output = "-"): string {
  // Python reads a proxy's name in either case, and curl only in lower case.
  const variables = Object.entries(environment).map(
    ([name, value]) => `${/_proxy$/i.test(name) ? name.toLowerCase() : name}=${value}`,
  );
  return sh`
    code=0
    printf 'Authorization: Bearer %s\\n' "$key" | env ${variables} curl -q --silent --globoff \\
      --max-time ${limitSeconds} --output ${output} --write-out '\\n%{http_code}' --header @- \\
      --header 'Content-Type: application/json' --header 'Accept: application/json, text/event-stream' \\
      --data ${JSON.stringify({ jsonrpc: "2.0", id: 1, ...message })} ${url}/api/mcp || code=$?
    echo " $code"`;
}

/**
 * Pings with the key that each profile already holds, unless it holds it for another server. A ping changes nothing,
 * where a check-in marks notifications read. They run side by side, so that a slow server is waited for once.
 */
export function pingScript(agents: ChorusAgents): string {
  const pings = Object.entries(agents).map(([folder, agent], index) => {
    const ping = `$(${post(agent, { method: "ping" }, "/dev/null")})`;
    return `{
      ${sh`key=$(value_in ${folder} ${keyVariable})`}
      ${sh`[ -n "$key" ] && [ "$(value_in ${folder} ${urlVariable})" = ${agent.url} ]`} && echo ping ${index} ${ping}
    } &`;
  });
  const valueIn = String.raw`value_in() {
    read_small "$1/.env" | sed -n -E "s/^[[:space:]]*(export +)?$2 *= *[\"']?([^\"'[:space:]]*).*/\2/p" | tail -n 1
  }`;
  return ["(", valueIn, ...pings, "wait )"].join("\n");
}

/** Undefined when the server took the key. */
export function pingProblem(agents: ChorusAgents, folder: string, observed: Observed): FleetError | undefined {
  const index = Object.keys(agents).indexOf(folder);
  const [, status, code] =
    new RegExp(`^ping ${index} (?:(\\d+) )?(\\d+)$`, "m").exec(observed.output(pingScript(agents))) ?? [];
  if (!code) {
    const problem = `Chorus was not asked about ${nameOf(folder)}, whose .env lacks its address or key.`;
    return new FleetError(problem, "apply, which writes both.");
  }
  // Chorus checks the key before it parses the request, so a 400 means that the key was accepted.
  return status === "400" ? undefined : problemOf(agents[folder]!, folder, Number(status), Number(code));
}

const checkInSchema = z.object({ agent: z.object({ owner: z.object({ uuid: z.string() }).nullish() }) });
const resultSchema = z.object({ result: z.object({ content: z.array(z.object({ text: z.string().optional() })) }) });

/** Proves the key, and returns the UUID of the person who owns its agent. */
export async function checkIn(host: Host, folder: string, agent: ChorusAgent, key: string): Promise<string> {
  const call = { method: "tools/call", params: { name: "chorus_checkin", arguments: {} } };
  const output = await host.run("checking in with Chorus", sh`key=${key}` + post(agent, call));
  const [, status, code] = /(?:(\d+) )?(\d+)\n$/.exec(output.slice(-20)) ?? [];
  const problem = problemOf(agent, folder, Number(status), Number(code));
  if (problem) throw problem;
  const answer = parseCheckIn(output.slice(0, output.lastIndexOf("\n", output.length - 2)));
  if (!answer) {
    const unknown = `${agent.url} did not answer the check-in of ${nameOf(folder)} as Chorus does.`;
    throw new FleetError(unknown, "check chorus.url.");
  }
  if (answer.agent.owner) return answer.agent.owner.uuid;
  throw new FleetError(
    `the Chorus agent of ${nameOf(folder)} has no owner, so nobody could give it work or approve its commands.`,
    "give it an owner in Chorus, and apply again.",
  );
}

/** The body is one JSON-RPC message, bare or as a server-sent event, whose text is JSON again. */
export function parseCheckIn(body: string): z.infer<typeof checkInSchema> | undefined {
  const events = body
    .split(/\r?\n\r?\n/)
    .map((event) => [...event.matchAll(/^data:([^\r\n]*)/gm)].map(([, data]) => data).join("\n"));
  return [body, ...events]
    .flatMap((message) => parseJson(resultSchema, message)?.result.content ?? [])
    .map(({ text }) => parseJson(checkInSchema, text))
    .find(Boolean);
}

const later = "try again when it is back.";

const byExitCode: Record<number, [string, string]> = {
  6: ["has a name that the host cannot resolve", "check chorus.url, and the host's DNS."],
  7: ["could not be reached from the host", `check chorus.url, or ${later}`],
  28: [`did not answer within ${limitSeconds}s`, later],
  60: ["has a certificate that the host does not trust", "name its authority in gateway.environment.SSL_CERT_FILE."],
  127: ["could not be asked, because the host has no curl", "install curl there."],
};

function problemOf({ url }: ChorusAgent, folder: string, status: number, code: number): FleetError | undefined {
  if (code === 0 && status === 200) return undefined;
  const [what, next] =
    code === 0 ? byStatus(status) : (byExitCode[code] ?? [`could not be asked (curl exited with ${code})`, later]);
  return new FleetError(`could not check ${nameOf(folder)}: Chorus at ${url} ${what}.`, next);
}

function byStatus(status: number): [string, string] {
  if (status === 401 || status === 403) {
    return [`refused its key (${status})`, "make a key for the agent in Chorus, and put it where chorus.key reads it."];
  }
  if (status === 429) return ["is limiting requests (429)", "wait, and try again."];
  return [`answered ${status}`, status >= 500 ? later : "check chorus.url."];
}
