// A turn by `hermes -z`, for an agent whose gateway offers no way in.
import { randomUUID } from "node:crypto";
import * as z from "zod";
import { ScriptError, type Host } from "../../../src/converge/index.js";
import { DeadlineError } from "../../../src/errors.js";
import { abilitiesOf, newestTested } from "../../../src/hermes/releases.js";
import { parseJson } from "../../../src/json.js";
import { sh } from "../../../src/shell.js";
import type { DeclaredAgent } from "../declared.js";
import { asAgent, hermesCommand, hermesHomeOf } from "./turn-command.js";
import { failed, timedOut, type Request, type Turn } from "./turn-outcome.js";

const via = "command";
const mostBytes = 1024 * 1024;

/** Laid over the profile's config for a probe, as Hermes's managed scope. */
const probeSettings = {
  memory: { memory_enabled: false, user_profile_enabled: false, provider: "" },
  auxiliary: { title_generation: { enabled: false } },
  agent: { auto_recovery_cycles: 0 },
};
const noFallbacks = { fallback_providers: [], fallback_model: [] };

const reportSchema = z.object({
  failed: z.boolean(),
  model: z.string().nullish(),
  provider: z.string().nullish(),
  session_id: z.string().nullish(),
});

export interface OneShotOptions {
  /** The machine has a managed scope of its own, which ours must not displace. */
  isManaged: boolean;
  /** Whether an answer from this model would be a fallback's. It matters where our settings do not reach Hermes. */
  isFallback: (choice: { provider?: string | null; model?: string | null }) => boolean;
}

export async function askCommand(
  host: Host,
  agent: DeclaredAgent,
  request: Request,
  options: OneShotOptions,
): Promise<Turn> {
  const { withinSeconds, isProbe, needsOwnModel } = request;
  let output: string;
  try {
    const script = scriptFor(host, agent, request, options);
    output = await host.run("taking a turn", script, { timeoutMs: withinSeconds * 1000 });
  } catch (error) {
    if (error instanceof DeadlineError) return timedOut(via, withinSeconds);
    throw error;
  }
  const [written, text = "", errors = ""] = output.split("\0");
  const report = parseJson(reportSchema, written);
  if (isProbe && report?.session_id) await deleteSession(host, agent, report.session_id);
  // 0.19 exits 0 even when its model failed, with the error as the answer.
  if (report?.failed !== false || !text.trim())
    return failed(via, `${errors}\n${text}`.trim() || "Hermes said nothing");
  if (needsOwnModel && options.isFallback(report)) {
    return { outcome: "rejected", via, reason: `the fallback ${report.model} answered in its model's place` };
  }
  return { outcome: "answered", via, text: text.trimEnd(), model: report.model ?? undefined };
}

function scriptFor(host: Host, agent: DeclaredAgent, request: Request, { isManaged }: OneShotOptions): string {
  const { text, isProbe, needsOwnModel } = request;
  // In the profile's folder, because a container sees nothing else.
  const scratch = `${agent.folder}/.turn.${randomUUID()}`;
  // Hermes hides sessions from `tool` from the agent's own searches.
  const variables = { HERMES_SESSION_SOURCE: "tool", ...(!isManaged && { HERMES_MANAGED_DIR: scratch }) };
  // A one-shot turn skips every approval, so it gets a toolset that is empty.
  const args = ["--toolsets", "context_engine", "--usage-file", `${scratch}/report`, `--oneshot=${text}`];
  const command = hermesCommand(host, agent, args, isProbe ? { variables } : { hidesArguments: true });
  const settings = JSON.stringify({ ...probeSettings, ...(needsOwnModel && noFallbacks) });
  // Written from inside the sandbox, since the agent could put a link in the folder's place.
  const prepare = sh`mkdir ${scratch} && printf '%s\\n' ${settings} >${scratch}/config.yaml || exit`;
  const turn = `${prepare}\n${command} ${sh`>${scratch}/answer 2>${scratch}/errors`} || :`;
  const requireGateway = sh`
    trace_gateway ${agent.folder}
    [ -n "$lineage" ] || trace_gateway ${hermesHomeOf(agent)}
    [ -n "$lineage" ] || fail "no gateway is running, and asking would start one outside its service"`;
  return [
    abilitiesOf(host.target.release?.version ?? newestTested).startsOwnGateway ? requireGateway : "",
    sh`scratch=${scratch}
    trap 'remove_tree "$scratch"' EXIT
    trap 'exit 143' TERM`,
    asAgent(host, agent, turn),
    sh`for part in report answer errors; do
      read_small "$scratch/$part" ${mostBytes} | tr -d '\\000'
      printf '\\000'
    done`,
  ].join("\n");
}

async function deleteSession(host: Host, agent: DeclaredAgent, id: string): Promise<void> {
  // Hermes would take a shorter text as the start of some other session's id.
  if (!/^\d{8}_\d{6}_[0-9a-f]{6,}$/.test(id)) return;
  try {
    const command = hermesCommand(host, agent, ["sessions", "delete", id, "--yes"]);
    await host.run("deleting the probe's session", asAgent(host, agent, command));
  } catch (error) {
    // The turn's outcome stands, and the session stays hidden.
    if (!(error instanceof ScriptError || error instanceof DeadlineError)) throw error;
  }
}
