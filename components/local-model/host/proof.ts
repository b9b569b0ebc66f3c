// A listening server may have no model yet, and MLX's /health says ok while it loads. So readiness is tested with a token.
import * as z from "zod";
import { checkService, withOutput } from "../../../src/converge/confirm-started.js";
import { holdProbe, isHostStopped } from "../../../src/converge/hold.js";
import { layoutOf, poll } from "../../../src/converge/index.js";
import type { Finding, Host, Kind, StatusCheck, Step } from "../../../src/converge/index.js";
import type { ServiceRef } from "../../../src/converge/managers/manager.js";
import { FleetError } from "../../../src/errors.js";
import { parseJson } from "../../../src/json.js";
import { sh } from "../../../src/shell.js";

export interface ModelProof {
  /** The service manager's name for the server. */
  service: string;
  port: number;
  /** What a request calls the model. */
  model: string;
  /** The context that the server must report, if it reports one. */
  context?: number;
  isMlx?: true;
  readyWithinSeconds: number;
}

interface Answer {
  state: "ready" | "loading" | "silent" | "down" | "wrong";
  text: string;
}

const [couldNotConnect, timedOut] = [7, 28];
const statusWaitsSeconds = 10;
const mlxWaitsSeconds = 15;

const completionSchema = z.object({ usage: z.object({ completion_tokens: z.number().min(1) }) });
const modelsSchema = z.object({ data: z.array(z.object({ meta: z.object({ n_ctx: z.number() }) })) });

const curl = (port: number, path: string, seconds: number): string =>
  sh`curl -q --silent --noproxy '*' --max-time ${seconds} ${`http://127.0.0.1:${port}${path}`}`;

/** The key reaches curl on standard input, which keeps it out of the list of processes. */
const withKey = (command: string): string =>
  `printf 'header = "Authorization: Bearer %s"\\n' "$(read_small "$fleet/local-model/key" 2>/dev/null)" | ${command} --config -`;

const isListening = (port: number): string =>
  `{ ${curl(port, "/health", 2)} >/dev/null 2>&1; case $? in ${couldNotConnect} | 127) false ;; esac; }`;

function askForToken({ port, model }: ModelProof, seconds: number): string {
  const body = JSON.stringify({ model, messages: [{ role: "user", content: "Say ok." }], max_tokens: 1 });
  const options = sh`--header 'Content-Type: application/json' --data ${body} --write-out '\\n%{http_code}'`;
  return `${withKey(curl(port, "/v1/chat/completions", seconds))} ${options} && echo " 0" || echo " $?"`;
}

/** MLX keeps one conversation's cache, which a request for a token would push out. */
function askForHealth({ port }: ModelProof, seconds: number): string {
  return `${withKey(curl(port, "/health", seconds))} --write-out '\\n%{http_code}' && echo " 0" || echo " $?"`;
}

const askInPassing = (proof: ModelProof): string =>
  (proof.isMlx ? askForHealth : askForToken)(proof, statusWaitsSeconds);

/** A request to an MLX whose model has failed to load may never be answered, and `/health` is what tells. */
const hasDied = (health: string): boolean => /\n503 0\n$/.test(health);

function answerIn(output: string): Answer {
  const [, body = "", status, code] = /^(?:([^]*)\n(\d+))? (\d+)\n$/.exec(output) ?? [];
  if (Number(code) === couldNotConnect) return { state: "down", text: "nothing listens on its port" };
  if (Number(code) === timedOut) return { state: "silent", text: "it is busy, still loading or stuck" };
  if (code !== "0") return { state: "wrong", text: `asking it failed, with curl's exit code ${code}` };
  if (status === "503") return { state: "loading", text: "it is still loading" };
  return status === "200" && parseJson(completionSchema, body)
    ? { state: "ready", text: "it produced a token" }
    : { state: "wrong", text: `it answered ${status}: ${body.replace(/\s+/g, " ").slice(0, 300)}` };
}

declare module "../../../src/converge/declaration.js" {
  interface Items {
    modelProof?: ModelProof;
  }
}

/** This kind is planned after the services, and acts only when the plan starts the model's server. */
export const modelProof: Kind<ModelProof, { port: number }> = {
  section: "modelProof",
  applied: z.object({ port: z.number() }),

  probes: (declared) => (declared ? [{ script: isListening(declared.port) }] : []),

  plan(declared, applied, { plan, earlier, observed }) {
    if (!declared) return undefined;
    const { service, port } = declared;
    const { action } = earlier.transitions.find(({ name }) => name === service) ?? {};
    if (!action) return { port };

    // Whatever else has the port would answer in our server's place.
    const clash = new FleetError(`another program listens on port ${port}.`, "stop it, or set localModel.port.");
    const mayBeOurs = action === "restart" && (applied?.port ?? port) === port;
    if (!mayBeOurs && observed.succeeded(isListening(port))) plan.refusals.push(clash);
    plan.scripts.afterStop.push(`if ${isListening(port)}; then ${sh`fail ${clash.message}`}; fi`);
    plan.steps.verify.push(proveReady(declared));
    return { port };
  },
};

function proveReady(proof: ModelProof): Step {
  const doing = "waiting for the model to produce a token";
  const { service: name, readyWithinSeconds: limit } = proof;
  return {
    doing,
    async run(host) {
      const { manager, path } = host.target.services![name]!;
      const service: ServiceRef = { name, manager, path };
      let [problem, since] = ["", undefined as number | undefined];
      for await (const elapsed of poll(limit)) {
        const seconds = Math.min(Math.max(Math.ceil(limit - elapsed), 1), proof.isMlx ? mlxWaitsSeconds : limit);
        const output = await host.run(doing, askForToken(proof, seconds), { timeoutMs: (seconds + 60) * 1000 });
        const { state, restarts, startedAt } = await checkService(host, service);
        since ??= startedAt;
        if (state !== "running" || restarts > 0)
          throw await withOutput(host, service, `${name} did not stay up.`, since ?? 0);
        const answer = answerIn(output);
        if (answer.state === "ready") return requireContext(host, proof);
        if (proof.isMlx && hasDied(await host.run(doing, askForHealth(proof, statusWaitsSeconds)))) {
          throw await withOutput(host, service, "MLX could not load the model.", since ?? 0);
        }
        problem = `the model produced no token within ${limit}s: ${answer.text}.`;
      }
      throw await withOutput(host, service, problem, since ?? 0);
    },
  };
}

/** llama-server lowers a context without failing, and Hermes would find out in the middle of a conversation. */
async function requireContext(host: Host, { port, context }: ModelProof): Promise<void> {
  if (!context) return;
  const listing = await host.run("reading the model's context", withKey(curl(port, "/v1/models", 30)));
  const served = parseJson(modelsSchema, listing)?.data[0]?.meta.n_ctx;
  if (served === undefined || served >= context) return;
  const next = "lower localModel.context, or choose another model.";
  throw new FleetError(`the server has a context of ${served} tokens, not the declared ${context}.`, next);
}

const levels: Record<Answer["state"], Finding["level"]> = {
  ready: "ok",
  loading: "warning",
  silent: "unknown",
  down: "failing",
  wrong: "failing",
};

export const answerCheck: StatusCheck = {
  probes: ({ modelProof: proof, machine }) =>
    proof ? [holdProbe(layoutOf(machine)), { script: askInPassing(proof) }] : [],

  findings({ modelProof: proof, machine }, observed, redactor) {
    if (!proof) return [];
    const output = redactor.text(observed.output(askInPassing(proof)));
    const say = (level: Finding["level"], text: string): Finding[] => [{ topic: "model", level, text }];
    if (proof.isMlx && hasDied(output)) return say("failing", "the local model has failed, and MLX needs a restart");
    if (proof.isMlx && output.endsWith("\n200 0\n")) return say("ok", "MLX says that the local model is healthy");
    const { state, text } = answerIn(output);
    if (isHostStopped(machine, observed) && state === "down") return [];
    const verdict = state === "ready" ? "is ready" : "gave no token";
    return say(levels[state], `the local model ${verdict}: ${text}`);
  },
};
