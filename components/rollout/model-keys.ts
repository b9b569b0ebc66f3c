// Finds the secrets that a model request uses, which a test request can therefore verify.
import { posix } from "node:path";
import type { Items, OwnedKeys } from "../../src/converge/declaration.js";
import { isSecretRef } from "../../src/secrets/reference.js";

/** Any other provider reads a variable that is named after it. */
const variablesByProvider: Record<string, string[]> = {
  alibaba: ["DASHSCOPE_API_KEY"],
  "alibaba-coding-plan": ["ALIBABA_CODING_PLAN_API_KEY", "DASHSCOPE_API_KEY"],
  anthropic: ["ANTHROPIC_API_KEY", "ANTHROPIC_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],
  arcee: ["ARCEEAI_API_KEY"],
  auto: ["OPENROUTER_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"],
  copilot: ["COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"],
  custom: ["OPENAI_API_KEY"],
  gemini: ["GOOGLE_API_KEY", "GEMINI_API_KEY"],
  huggingface: ["HF_TOKEN"],
  "kimi-coding": ["KIMI_API_KEY", "KIMI_CODING_API_KEY"],
  "kimi-coding-cn": ["KIMI_CN_API_KEY"],
  lmstudio: ["LM_API_KEY"],
  "ollama-cloud": ["OLLAMA_API_KEY"],
  "openai-api": ["OPENAI_API_KEY"],
  "tencent-tokenhub": ["TOKENHUB_API_KEY"],
  zai: ["GLM_API_KEY", "ZAI_API_KEY", "Z_AI_API_KEY"],
};

/** By the folder of each profile that is in service and has any: the secret keys that its model is called with. */
export function modelKeysIn({ keys = {}, profiles }: Items): Record<string, string[]> {
  const isParked = (folder: string): boolean =>
    folder !== profiles?.hermesHome && profiles?.states[posix.basename(folder)] === "parked";
  const folders = [...new Set(Object.keys(keys).map((path) => posix.dirname(path)))].filter((one) => !isParked(one));
  const keysIn = (folder: string) => modelKeys(keys[`${folder}/config.yaml`] ?? {}, keys[`${folder}/.env`] ?? {});
  const entries = folders.map((folder) => [folder, keysIn(folder)] as const);
  return Object.fromEntries(entries.filter(([, names]) => names.length > 0));
}

function modelKeys(config: OwnedKeys, env: OwnedKeys): string[] {
  const declared = config["model.provider"];
  const provider = typeof declared === "string" ? declared.replace(/^custom:/, "") : "auto";
  const sections = ["model", `providers.${provider}`];
  const inConfig = sections.map((section) => `${section}.api_key`).filter((key) => isSecretRef(config[key]));
  const named = sections.flatMap((section) => {
    const [key, variable] = [config[`${section}.api_key`], config[`${section}.key_env`]];
    const filledIn = typeof key === "string" ? [...key.matchAll(/\$\{(?:env:)?(\w+)\}/g)].map(([, name]) => name!) : [];
    return typeof variable === "string" ? [...filledIn, variable] : filledIn;
  });
  const usual = variablesByProvider[provider] ?? [`${provider.toUpperCase().replaceAll("-", "_")}_API_KEY`];
  return [...inConfig, ...[...new Set([...named, ...usual])].filter((name) => isSecretRef(env[name]))];
}
