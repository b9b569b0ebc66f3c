import { parseJson } from "../../../src/json.js";
import * as z from "zod";
import { lastLines, observe, type Host, type Step } from "../../../src/converge/index.js";
import { FleetError } from "../../../src/errors.js";
import { formatOf } from "../../../src/formats/index.js";
import { configKeysOf } from "../../../src/hermes/channels.js";
import { defaultProfile, profileAt } from "../../../src/hermes/profile-folders.js";
import { abilitiesOf, newestTested } from "../../../src/hermes/releases.js";
import { sh } from "../../../src/shell.js";

export interface Prompt {
  text: string;
  /** The gateway's own variables, such as a proxy, which a turn taken outside it needs too. */
  environment?: Record<string, string>;
}

export interface Respondent {
  /** The profile's own folder: the Hermes home, or a folder in its `profiles/`. */
  home: string;
  /** A gateway for this very folder runs the API server. */
  hasApi?: boolean;
  /** An answer from a fallback does not count. */
  needsOwnModel?: boolean;
}

const doing = "asking the test prompt";
const answerWithinSeconds = 180;
const limits = { timeoutMs: (answerWithinSeconds + 10) * 1000 };

/** One real turn, with one profile's model and keys: through the running gateway if it can, else by `hermes -z`. */
export function testPrompt(prompt: Prompt, { home, hasApi, needsOwnModel }: Respondent): Step {
  return {
    doing,
    async run(host) {
      const fallbacks = needsOwnModel ? await fallbacksIn(host, home) : [];
      // Only `hermes -z` says which model answered.
      const api = hasApi && fallbacks.length === 0 ? await findApi(host, home) : undefined;
      const failure = await (api ? askGateway(host, api, prompt) : askCommand(host, home, prompt, fallbacks));
      if (failure === undefined) return;
      const said = lastLines(host.redactor.text(failure));
      throw new FleetError(`Hermes in ${home} did not answer the test prompt${said ? `:\n${said}` : "."}`);
    },
  };
}

const choiceSchema = z.object({ provider: z.string().nullish(), model: z.string().nullish() });
type Choice = z.infer<typeof choiceSchema>;

const isSame = (one: Choice, other: Choice): boolean => one.provider === other.provider && one.model === other.model;

/** Those that can be told from the profile's own model. */
async function fallbacksIn(host: Host, home: string): Promise<Choice[]> {
  const path = `${home}/config.yaml`;
  const config = formatOf(path).parse((await observe(host, [{ file: path }])).file(path)?.bytes ?? Buffer.alloc(0));
  const own = choiceSchema.safeParse({
    provider: config.get("model.provider"),
    model: config.get("model.default"),
  }).data;
  const entries = [config.get("fallback_providers"), config.get("fallback_model")].flat();
  return entries.flatMap((entry) => choiceSchema.safeParse(entry).data ?? []).filter((one) => !isSame(one, own ?? {}));
}

interface Api {
  url: string;
  key: string;
}

async function findApi(host: Host, home: string): Promise<Api | undefined> {
  const paths = [`${home}/.env`, `${home}/config.yaml`];
  const findCurl = "command -v curl";
  const observed = await observe(host, [...paths.map((file) => ({ file })), { script: findCurl }]);
  const [env, config] = paths.map((path) => formatOf(path).parse(observed.file(path)?.bytes ?? Buffer.alloc(0)));
  const version = host.target.release?.version ?? newestTested;
  const setting = (name: string): string | undefined => {
    const inConfig = configKeysOf("api_server", `extra.${name}`, version).map((key) => config!.get(key));
    const value = [env!.get(`API_SERVER_${name.toUpperCase()}`), ...inConfig].find(Boolean);
    return typeof value === "string" || typeof value === "number" ? String(value) : undefined;
  };
  const key = setting("key");
  if (!key || key.includes("${") || !observed.succeeded(findCurl)) return undefined;
  host.redactor.add(key);
  const bound = setting("host") ?? "127.0.0.1";
  const address = { "0.0.0.0": "127.0.0.1", "::": "[::1]" }[bound] ?? (bound.includes(":") ? `[${bound}]` : bound);
  return { url: `http://${address}:${setting("port") ?? 8642}/v1/chat/completions`, key };
}

const completion = z.object({
  choices: z.array(z.object({ finish_reason: z.string(), message: z.object({ content: z.string().nullable() }) })),
});

/** Returns what went wrong, if anything did. */
async function askGateway(host: Host, { url, key }: Api, { text }: Prompt): Promise<string | undefined> {
  const options = [
    ["url", url],
    ["header", `Authorization: Bearer ${key}`],
    ["header", "Content-Type: application/json"],
    ["data", JSON.stringify({ messages: [{ role: "user", content: text }] })],
  ];
  // On standard input, which keeps the key out of curl's arguments.
  const config = options.map(([name, value]) => `${name} = ${JSON.stringify(value)}`);
  const curl = sh`curl -q --silent --show-error --globoff --noproxy '*' --max-time ${answerWithinSeconds} --config -`;
  const body = await host.run(doing, `${sh`printf '%s\\n' ${config}`} | ${curl}`, limits);
  const [choice] = parseJson(completion, body)?.choices ?? [];
  // Hermes answers 200 even when its model is dead, with the error as the message.
  if (choice && choice.finish_reason !== "error" && choice.message.content?.trim()) return undefined;
  return choice?.message.content ?? body;
}

async function askCommand(
  host: Host,
  home: string,
  { text, environment = {} }: Prompt,
  fallbacks: Choice[],
): Promise<string | undefined> {
  const { hermesHome: root = home, profile = defaultProfile } = profileAt(home) ?? {};
  const variables = Object.entries({ ...environment, HERMES_HOME: root }).map(([name, value]) => `${name}=${value}`);
  const { startsOwnGateway } = abilitiesOf(host.target.release?.version ?? newestTested);
  const requireGateway = sh`
    trace_gateway ${home}
    [ -n "$lineage" ] || trace_gateway ${root}
    [ -n "$lineage" ] || { printf '\\nno gateway is running, and asking would start one outside its service'; exit; }`;
  // A one-shot turn skips every approval, so it gets no tool but a to-do list. It exits 0 even when its model failed.
  // Its report goes in the home, which is all that a container sees.
  const script = sh`
    report=$(mktemp ${home}/.prompt.XXXXXX)
    trap 'rm -f "$report"' EXIT
    cd ${home}
    said=$(env ${variables} ${host.layout.hermes} -p ${profile} --toolsets todo --usage-file "$report" ${`--oneshot=${text}`} </dev/null 2>&1) || : >"$report"
    printf '%s\\n%s' "$(tr -d '\\n' <"$report")" "$said"`;
  const [report = "", ...said] = (
    await host.run(doing, (startsOwnGateway ? requireGateway : "") + script, limits)
  ).split("\n");
  const answered = parseJson(choiceSchema.extend({ failed: z.literal(false) }), report);
  if (!answered) return said.join("\n");
  return fallbacks.some((one) => isSame(one, answered))
    ? `the fallback ${answered.model} answered in its model's place`
    : undefined;
}
