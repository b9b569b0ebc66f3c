// Judges each agent of a host from what Hermes has already written. It spends no token, and starts no Python.
import { clockOf } from "../../../src/converge/clock.js";
import { reportOf } from "../../../src/converge/gateway/health.js";
import type { LiveGateway } from "../../../src/converge/gateway/liveness.js";
import { readHolds } from "../../../src/converge/hold.js";
import { layoutOf, probesWherever, whereNow } from "../../../src/converge/index.js";
import type { Finding, Observed, Probe, Target } from "../../../src/converge/index.js";
import { joinKey, splitKey } from "../../../src/formats/key-path.js";
import { sharedChannels } from "../../../src/hermes/channels.js";
import { modelSettingsIn } from "../../../src/hermes/model-settings.js";
import { defaultProfile, profileAt } from "../../../src/hermes/profile-folders.js";
import type { Redactor } from "../../../src/secrets/redact.js";
import { sh } from "../../../src/shell.js";
import { jobsIn, storeProbe } from "../../profiles/host/job-store.js";
import { loginOf, loginProbes } from "../../profiles/host/logins.js";
import type { AgentHealth, AgentStatus, Concern } from "../agent-status.js";
import { declaredAgents, foldersServedWith, versionOf, type DeclaredAgent } from "../declared.js";
import { logOf, logProbe, turnsOf } from "./agent-log.js";
import { judgeChannels } from "./channel-health.js";
import { judgeJobs } from "./job-health.js";
import { logFunctions } from "./log-events.js";
import { judgeMcpServer } from "./mcp-health.js";
import { judgeModel } from "./model-health.js";
import { ofModel, type Matcher, type PastRun } from "./past-changes.js";
import { schedulerOf, schedulerProbes } from "./scheduler.js";
import { enabledMcpServers, hasModel, settingsOf, settingsProbes } from "./settings.js";
import { apiOf } from "./turn-gateway.js";
import type { Turn } from "./turn-outcome.js";

export interface HostEvidence {
  target: Target;
  observed: Observed;
  gateways: LiveGateway[];
  /** Called only where something has failed. */
  runs: () => PastRun[];
  redactor: Redactor;
  /** By profile, how a real turn went just now, which overrules the logs. */
  probed?: Map<string, Turn>;
}

/** One agent, with the evidence of its host. */
interface Subject extends HostEvidence {
  agent: DeclaredAgent;
  gateway?: LiveGateway;
  now: number;
  ofItsModel: Matcher;
}

const canRun = (command: string): string => sh`[ -f ${command} ] && [ -x ${command} ]`;

export function agentProbes(target: Target): Probe[] {
  const ofAgents = declaredAgents(target).flatMap((agent) => [
    ...settingsProbes(agent.folder),
    ...probesWherever(agent.folder, storeProbe),
    ...schedulerProbes(agent, target),
    ...(agent.gateway ? [...loginProbes(agent.folder, agent.config), logProbe(agent, target)] : []),
    ...[...mcpCommandsOf(agent, target).values()].map((command) => ({ script: canRun(command) })),
  ]);
  return [{ script: logFunctions() }, ...ofAgents];
}

export function judgeAgents(evidence: HostEvidence): { agents: AgentStatus[]; findings: Finding[] } {
  const { target, observed, gateways, redactor } = evidence;
  const { now } = clockOf(target.machine, observed);
  const findings: Finding[] = [];
  const agents = declaredAgents(target).map((agent) => {
    const { profile, folder } = agent;
    const gateway = gateways.find(({ ref }) => ref.name === agent.gateway?.ref.name);
    const ofItsModel = ofModel(folder, settingsOf(folder, observed).model.variables);
    const [status, concerns] = judgeAgent({ ...evidence, agent, gateway, now, ofItsModel });
    findings.push(
      ...concerns.map((one) => ({ ...one, profile, text: redactor.text(`profile ${profile}: ${one.text}`) })),
    );
    return redacted(status, redactor);
  });
  return { agents, findings };
}

const redacted = (status: AgentStatus, redactor: Redactor): AgentStatus =>
  JSON.parse(JSON.stringify(status), (_, value: unknown) =>
    typeof value === "string" ? redactor.text(value) : value,
  ) as AgentStatus;

function judgeAgent(subject: Subject): [AgentStatus, Concern[]] {
  const { agent, gateway, observed } = subject;
  const settings = settingsOf(agent.folder, observed);
  const outOfService = whyOutOfService(subject);
  const isUp = !outOfService;
  const [channels, ofChannels] = channelsOf(subject, isUp);
  const [jobs, ofJobs] = jobsOf(subject, isUp);
  const servers = enabledMcpServers(settings).map((name) => mcpServerOf(name, subject, isUp));
  const mcpServers = servers.map(([server]) => server);
  const facts = { model: settings.model.name, channels, api: gateway && addressOf(subject, gateway), jobs, mcpServers };
  // What is wrong with a gateway is said once, for the gateway.
  if (outOfService) return [{ profile: agent.profile, ...outOfService, ...facts }, []];

  const concerns = [...ofChannels, ...modelConcerns(subject), ...ofJobs, ...servers.flatMap(([, found]) => found)];
  const reasons = concerns.filter(({ level }) => level !== "ok").map(({ text }) => text);
  return [{ profile: agent.profile, health: healthFrom(concerns), reasons, ...facts }, concerns];
}

function healthFrom(concerns: Concern[]): AgentHealth {
  if (concerns.some(({ level }) => level === "failing")) return "failing";
  if (concerns.some(({ topic }) => topic === "login")) return "awaiting-login";
  if (concerns.some(({ topic }) => topic === "no-model")) return "no-model";
  const hidesWhetherItAnswers = ({ topic, level }: Concern): boolean =>
    level === "unknown" && topic !== "job" && topic !== "mcp";
  return concerns.some(hidesWhetherItAnswers) ? "unknown" : "serving";
}

function whyOutOfService({
  agent,
  gateway,
  target,
  observed,
}: Subject): Pick<AgentStatus, "health" | "reasons"> | undefined {
  const because = (health: AgentHealth, reason: string) => ({ health, reasons: [reason] });
  if (agent.isParked) return because("parked", "the inventory parks it");
  const stop = readHolds(layoutOf(target.machine), observed).find(
    ({ action, profile = agent.profile }) => action === "stop" && profile === agent.profile,
  );
  const { state, reason } = gateway?.liveness ?? {};
  const isSharing = gateway?.role.home !== agent.folder;
  // A gateway that still runs was not stopped, whatever the hold says.
  if (stop && (gateway?.status.state !== "running" || (isSharing && stop.profile))) {
    return because("stopped", `it was stopped by ${stop.by} at ${stop.at}`);
  }
  if (!state) return because("unknown", "no gateway of ours serves it");
  if (state === "serving" || state === "disconnected") return undefined;
  return because(state === "stopped" ? state : "failing", `its gateway is ${state}${reason ? `: ${reason}` : ""}`);
}

function modelConcerns(subject: Subject): Concern[] {
  const { agent, target, observed, probed } = subject;
  const turn = probed?.get(agent.profile);
  if (turn) return [concernOfProbe(turn)];

  const settings = settingsOf(agent.folder, observed);
  if (settings.problem) return [{ topic: "config", level: "unknown", text: settings.problem }];
  const logged = turnsOf(agent, target, observed);
  const hasAnswered = logged.turns.at(-1)?.kind === "answered" && !logged.turns.at(-1)?.isDoubtful;
  if (!hasAnswered && !hasModel(settings, Boolean(modelSettingsIn((key) => agent.config[key]).name))) return [noModel];
  const login = loginOf(agent.folder, agent.config, observed);
  const ofTurns = judgeModel({ ...subject, ...logged, isLoggedIn: login?.isLoggedIn });
  return login?.isLoggedIn === false
    ? [{ topic: "login", level: "warning", text: `it ${login.need}` }, ...ofTurns]
    : ofTurns;
}

const noModel: Concern = {
  topic: "no-model",
  level: "warning",
  text: "it has no model yet; declare one under config.model",
};

function concernOfProbe(turn: Turn): Concern {
  if (turn.outcome === "answered") return { topic: "turn", level: "ok", text: "it answered a test turn" };
  if (turn.outcome === "no-model") return noModel;
  if (turn.outcome === "awaiting-login") return { topic: "login", level: "warning", text: turn.reason };
  return { topic: "turn", level: "failing", text: `it did not answer a test turn: ${turn.reason}` };
}

function channelsOf({ agent, gateway, target, observed }: Subject, isUp: boolean): ReturnType<typeof judgeChannels> {
  if (!gateway) return [[], []];
  const { role, status } = gateway;
  const sharers = foldersServedWith(agent).map((folder) => {
    const { config, env } = settingsOf(folder, observed);
    const channels = sharedChannels({ config: config.values(), env: env.values() }, versionOf(target));
    return { profile: profileAt(folder)?.profile ?? defaultProfile, channels: channels.map(({ name }) => name) };
  });
  const report = isUp ? reportOf(role.home, observed) : undefined;
  return judgeChannels(agent.profile, { expected: role.channels, sharers, report, status });
}

function addressOf({ agent, target, observed, redactor }: Subject, { role }: LiveGateway): string | undefined {
  const api = apiOf({ target, redactor }, agent, settingsOf(agent.folder, observed), settingsOf(role.home, observed));
  return api && `http://${api.address.includes(":") ? `[${api.address}]` : api.address}:${api.port}${api.prefix}/v1`;
}

function jobsOf(subject: Subject, isUp: boolean): ReturnType<typeof judgeJobs> {
  const { agent, gateway, target, observed } = subject;
  const declared = Object.entries(target.jobs?.[agent.folder] ?? {}).map(
    ([name, { enabled = true }]) => [name, enabled] as const,
  );
  const stored = jobsIn(whereNow(agent.folder, observed), observed);
  if (!stored) {
    const jobs = declared.map(([name]) => ({ name, declared: true, state: "unknown" as const }));
    return [
      jobs,
      [{ topic: "job", level: jobs.length > 0 ? "failing" : "unknown", text: "its cron/jobs.json cannot be read" }],
    ];
  }
  const scheduler = isUp && gateway ? schedulerOf(agent, gateway, target, observed) : undefined;
  return judgeJobs(stored, Object.fromEntries(declared), { ...subject, folder: agent.folder, scheduler });
}

/** By server, the declared commands that are paths on the host. Only Hermes knows where it looks for a bare name. */
function mcpCommandsOf({ config }: DeclaredAgent, { release }: Target): Map<string, string> {
  const commands = Object.entries(release?.method === "docker" ? {} : config).flatMap(([key, command]) => {
    if (!key.startsWith("mcp_servers.") || typeof command !== "string" || !/^\/[^$]*$/.test(command)) return [];
    const [, name, field] = splitKey(key);
    return field === "command" ? [[name!, command] as const] : [];
  });
  return new Map(commands);
}

function mcpServerOf(name: string, subject: Subject, isUp: boolean): ReturnType<typeof judgeMcpServer> {
  const { agent, gateway, target, observed, now } = subject;
  if (!isUp) return [{ name, state: "unknown" }, []];
  const declared = Object.keys(agent.config).some((key) => `${key}.`.startsWith(`${joinKey(["mcp_servers", name])}.`));
  const command = mcpCommandsOf(agent, target).get(name);
  const missingCommand = command && !observed.succeeded(canRun(command)) ? command : undefined;
  const startedAt = gateway?.status.startedAt ?? 0;
  return judgeMcpServer({ name, declared, missingCommand }, logOf(agent, target, observed), { startedAt, now });
}
