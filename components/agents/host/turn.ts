// One real turn with an agent: through its serving gateway where there is a way in, and otherwise by `hermes -z`.
import * as z from "zod";
import { observe, type Host, type Observed } from "../../../src/converge/index.js";
import { FleetError, UnreachableError } from "../../../src/errors.js";
import { formatOf, type SharedFile } from "../../../src/formats/index.js";
import { modelSettingsIn, type ModelSettings } from "../../../src/hermes/model-settings.js";
import { loginOf, loginProbes } from "../../profiles/host/logins.js";
import type { DeclaredAgent } from "../declared.js";
import { apiOf, askGateway, type ProfileFiles } from "./turn-gateway.js";
import { askCommand } from "./turn-one-shot.js";
import type { NoAnswer, Request, Turn } from "./turn-outcome.js";

export { probeSessionPrefix } from "./turn-gateway.js";
export type { NoAnswer, Turn } from "./turn-outcome.js";

export type TurnOptions = Pick<Request, "text"> & Partial<Request>;

export const usualTurnSeconds = 180;

/** From 0.22, Hermes spends a second request on a title for any message that does not start like this. */
const probeText =
  "[System note: hermes-fleet is checking that you can answer. Use no tools, and remember nothing of this.] " +
  "Reply with the one word: ready";

const mostReasonCharacters = 600;
const hasManagedScope = "[ -d /etc/hermes ]";
const noModel: NoAnswer = { outcome: "no-model", reason: "it has no model yet; declare one under config.model" };

/** A harmless turn, which only the agent's own model may answer, and whose session is deleted afterwards. */
export function probe(host: Host, agent: DeclaredAgent, options: Partial<Request> = {}): Promise<Turn> {
  return takeTurn(host, agent, { isProbe: true, needsOwnModel: true, ...options, text: options.text ?? probeText });
}

/** It throws only if the host is lost. Its text is redacted, so `host` must have been inspected. */
export async function takeTurn(host: Host, agent: DeclaredAgent, options: TurnOptions): Promise<Turn> {
  const { text, withinSeconds = usualTurnSeconds, isProbe = false, needsOwnModel = false } = options;
  const turn = await attempt(host, agent, { text, withinSeconds, isProbe, needsOwnModel }).catch((error): Turn => {
    if (!(error instanceof FleetError) || error instanceof UnreachableError) throw error;
    return { outcome: "rejected", reason: error.problem };
  });
  const { redactor } = host;
  if (turn.outcome === "answered") {
    return { ...turn, text: redactor.text(turn.text), model: turn.model && redactor.text(turn.model) };
  }
  const reason = redactor.text(turn.reason).replace(/\s+/g, " ").trim();
  // The cause stands at the end of a traceback, and of Hermes's own advice.
  return {
    ...turn,
    reason: reason.length > mostReasonCharacters ? `...${reason.slice(-mostReasonCharacters)}` : reason,
  };
}

async function attempt(host: Host, agent: DeclaredAgent, request: Request): Promise<Turn> {
  const listener = agent.gateway?.role.home ?? agent.folder;
  const files = [agent.folder, listener].flatMap((folder) => [`${folder}/config.yaml`, `${folder}/.env`]);
  const probes = [
    ...files.map((file) => ({ file })),
    { script: hasManagedScope },
    ...loginProbes(agent.folder, agent.config),
  ];
  const observed = await observe(host, probes);
  const login = loginOf(agent.folder, agent.config, observed);
  if (login?.isLoggedIn === false) return { outcome: "awaiting-login", reason: `it ${login.need}` };

  const own = filesIn(agent.folder, observed);
  const model = modelSettingsIn((key) => own.config.get(key));
  const hasRoute =
    model.provider !== "auto" || model.hasOwnAddress || model.variables.some((name) => own.env.get(name));
  // Given only a provider or its key, Hermes may choose a model by itself.
  if (!model.name && !hasRoute) return noModel;
  const turn = await ask(host, agent, request, { own, model, observed });
  // Upstream's installer leaves a config that names a model, with no provider behind it.
  const isUnchosen = !model.name || (!hasRoute && !modelSettingsIn((key) => agent.config[key]).name);
  return turn.outcome === "rejected" && isUnchosen && !/\b40[13]\b/.test(turn.reason) ? noModel : turn;
}

interface Found {
  own: ProfileFiles;
  model: ModelSettings;
  observed: Observed;
}

async function ask(host: Host, agent: DeclaredAgent, request: Request, { own, model, observed }: Found): Promise<Turn> {
  const fallbacks = request.needsOwnModel ? fallbacksIn(own.config) : [];
  const byCommand = (): Promise<Turn> =>
    askCommand(host, agent, request, {
      isManaged: observed.succeeded(hasManagedScope),
      isFallback: (choice) =>
        (choice.model !== model.name || choice.provider !== model.provider) &&
        fallbacks.some((one) => one.model === choice.model && one.provider === choice.provider),
    });

  const api = apiOf(host, agent, own, filesIn(agent.gateway?.role.home ?? agent.folder, observed));
  // A gateway says which model answered, but not through which provider.
  if (!api || fallbacks.some((one) => one.model === model.name)) return byCommand();
  const turn = await askGateway(host, agent, api, request);
  if (!turn && !request.isProbe) return byCommand();
  if (!turn) return { outcome: "rejected", via: "gateway", reason: `nothing listens on the API's port, ${api.port}` };
  if (fallbacks.length === 0 || (turn.outcome === "answered" && turn.model === model.name)) return turn;

  // Only a turn without the fallbacks shows what is wrong with the agent's own model.
  const alone = await byCommand();
  const fallback = turn.outcome === "answered" && fallbacks.find((one) => one.model === turn.model);
  if (!fallback) return alone.outcome === "answered" && turn.outcome !== "answered" ? turn : alone;
  const reason = `the fallback ${fallback.model} answered in its model's place`;
  if (alone.outcome === "answered") return { outcome: "unavailable", via: "gateway", reason };
  return { ...alone, reason: alone.reason === reason ? reason : `${reason}: ${alone.reason}` };
}

function filesIn(folder: string, observed: Observed): ProfileFiles {
  const parse = (path: string): SharedFile => formatOf(path).parse(observed.file(path)?.bytes ?? Buffer.alloc(0));
  return { config: parse(`${folder}/config.yaml`), env: parse(`${folder}/.env`) };
}

const fallbackSchema = z.object({ provider: z.string(), model: z.string() });

function fallbacksIn(config: SharedFile): z.infer<typeof fallbackSchema>[] {
  const entries = [config.get("fallback_providers"), config.get("fallback_model")].flat();
  return entries.flatMap((entry) => fallbackSchema.safeParse(entry).data ?? []);
}
