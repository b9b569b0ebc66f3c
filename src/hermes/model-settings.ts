// Which keys of `config.yaml` and `.env` decide whether a profile's model answers.
import { isMap } from "../json.js";

/** The value at a dotted key of a profile's `config.yaml`. */
export type ConfigLookup = (key: string) => unknown;

export interface ModelSettings {
  /** Undefined while no model is chosen. */
  name?: string;
  /** `auto` where none is named. */
  provider: string;
  hasOwnAddress: boolean;
  /** The keys of `config.yaml` under which all of this is set. */
  sections: string[];
  /** The config holds a key for it, or a reference to one that is not a variable. */
  hasInlineKey: boolean;
  /** The variables of `.env` from which its key may come. */
  keyVariables: string[];
  /** Those, and every other variable that a request depends on. */
  variables: string[];
}

const namedAfterProvider =
  "azure-foundry deepseek gmi kilocode minimax minimax-cn nvidia opencode-go opencode-zen stepfun xai xiaomi";

const usualVariable = (provider: string): string => `${provider.toUpperCase().replaceAll("-", "_")}_API_KEY`;

/** The providers that cannot answer without a key, and where Hermes looks for it. */
const keyVariablesByProvider = new Map<string, string[]>([
  ...namedAfterProvider.split(" ").map((provider): [string, string[]] => [provider, [usualVariable(provider)]]),
  ...Object.entries({
    alibaba: ["DASHSCOPE_API_KEY"],
    "alibaba-coding-plan": ["ALIBABA_CODING_PLAN_API_KEY", "DASHSCOPE_API_KEY"],
    anthropic: ["ANTHROPIC_API_KEY", "ANTHROPIC_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],
    arcee: ["ARCEEAI_API_KEY"],
    gemini: ["GOOGLE_API_KEY", "GEMINI_API_KEY"],
    huggingface: ["HF_TOKEN"],
    "kimi-coding": ["KIMI_API_KEY", "KIMI_CODING_API_KEY"],
    "kimi-coding-cn": ["KIMI_CN_API_KEY"],
    "ollama-cloud": ["OLLAMA_API_KEY"],
    "openai-api": ["OPENAI_API_KEY"],
    openrouter: ["OPENROUTER_API_KEY", "OPENAI_API_KEY"],
    "tencent-tokenhub": ["TOKENHUB_API_KEY"],
    zai: ["GLM_API_KEY", "ZAI_API_KEY", "Z_AI_API_KEY"],
  }),
]);

/** These take a key, and may also work without one. */
const optionalKeyVariables = new Map([
  ["copilot", ["COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"]],
  ["lmstudio", ["LM_API_KEY"]],
  ["bedrock", ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_BEARER_TOKEN_BEDROCK", "AWS_PROFILE"]],
  ["custom", ["OPENAI_API_KEY"]],
]);

const routingVariables = ["HERMES_INFERENCE_MODEL", "HERMES_INFERENCE_PROVIDER", "HTTP_PROXY", "HTTPS_PROXY"];

const textOf = (value: unknown): string | undefined => (typeof value === "string" && value.trim()) || undefined;

export function modelSettingsIn(config: ConfigLookup): ModelSettings {
  const name = ["model", "model.default", "model.model"].map((key) => textOf(config(key))).find(Boolean);
  const provider = textOf(config("model.provider"))?.replace(/^custom:/, "") ?? "auto";
  const listed = [config("custom_providers")].flat().filter(isMap);
  const valuesOf = (field: string): unknown[] => [
    config(`model.${field}`),
    config(`providers.${provider}.${field}`),
    ...listed.filter((entry) => entry.name === provider || provider === "custom").map((entry) => entry[field]),
  ];
  const [keys, addresses] = [valuesOf("api_key"), valuesOf("base_url")];
  const keyVariables = [
    ...variablesIn(keys),
    ...valuesOf("key_env").flatMap((variable) => textOf(variable) ?? []),
    ...usualKeyVariables(provider),
    // Hermes sends an address such as api.deepseek.com the key that is named after it.
    ...addresses
      .flatMap((address) => /([a-z][\w-]*)\.[a-z]+(?:[:/]|$)/i.exec(textOf(address) ?? "")?.[1] ?? [])
      .map(usualVariable),
  ];
  const addressVariables = [usualVariable(provider), ...keyVariables].map((variable) =>
    variable.replace(/_API_KEY$/, "_BASE_URL"),
  );
  return {
    name,
    provider,
    hasOwnAddress: addresses.some(Boolean),
    sections: ["model", `providers.${provider}`, "custom_providers"],
    hasInlineKey: keys.some((key) => Boolean(key) && variablesIn(key).length === 0),
    keyVariables: [...new Set(keyVariables)],
    variables: [...keyVariables, ...addressVariables, ...variablesIn([name, addresses]), ...routingVariables],
  };
}

function usualKeyVariables(provider: string): string[] {
  // With no provider named, Hermes takes whichever has a key.
  if (provider === "auto") return ["OPENROUTER_API_KEY", ...[...keyVariablesByProvider.values()].flat()];
  return keyVariablesByProvider.get(provider) ?? optionalKeyVariables.get(provider) ?? [usualVariable(provider)];
}

/** Whether the model is known not to answer without a key. A login, or a server of one's own, may need none. */
export function needsKey({ provider, hasOwnAddress }: ModelSettings): boolean {
  return provider === "auto" ? !hasOwnAddress : keyVariablesByProvider.has(provider);
}

/** The name in each `${NAME}` that Hermes would fill in, anywhere within a value. */
export function variablesIn(value: unknown): string[] {
  return [...(JSON.stringify(value) ?? "").matchAll(/\$\{(?:env:)?(\w+)\}/g)].map(([, name]) => name!);
}
