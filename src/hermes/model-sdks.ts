// The SDKs of model providers, which a release with a package manager would otherwise download during the first turn.
import { isMap } from "../json.js";
import type { ChannelKind } from "./channel-table.js";

/** The parts of an agent that can choose a provider. */
export interface ModelUser {
  config?: Record<string, unknown>;
  env?: Record<string, unknown>;
  jobs?: Record<string, object>;
}

interface Sdk extends Required<Pick<ChannelKind, "extras" | "modules">> {
  /** Values of `provider` that need it, for some of their models or for all. */
  providers?: string[];
  /** Values of `api_mode`, `transport` or `auth_mode` that need it with any provider. */
  modes?: string[];
  /** Base URLs from which Hermes infers this protocol. */
  baseUrl?: RegExp;
  /** Variables in .env whose presence makes Hermes choose such a provider by itself. */
  variables?: string[];
}

const words = (...lines: string[]): string[] => lines.join(" ").split(" ");
const bedrock = words("bedrock aws aws-bedrock amazon amazon-bedrock");

export const modelSdks: readonly Sdk[] = [
  {
    extras: ["anthropic"],
    modules: ["anthropic"],
    providers: [
      ...words(
        "anthropic claude claude-code claude-oauth",
        "commandcode-anthropic commandcode-claude",
        "minimax mini-max minimax-cn minimax_cn minimax-china",
        "minimax-oauth minimax_oauth minimax-oauth-io minimax-global minimax-portal",
        "tencent-tokenplan tokenplan tencent-lkeap",
        // These speak Anthropic's protocol for some models, or some keys.
        "kimi kimi-coding kimi-for-coding moonshot kimi-cn kimi-coding-cn moonshot-cn",
        "opencode opencode-zen opencode_zen zen opencode-go opencode_go opencode-go-sub go",
      ),
      ...bedrock,
    ],
    modes: words("anthropic_messages anthropic-messages anthropic messages"),
    baseUrl: /\/\/api\.anthropic\.com(?:[:/]|$)|\/\/api\.kimi\.com\/coding|\/anthropic(?:\/v1)?\/*$/,
    variables: words("ANTHROPIC_API_KEY ANTHROPIC_TOKEN CLAUDE_CODE_OAUTH_TOKEN MINIMAX_API_KEY MINIMAX_CN_API_KEY"),
  },
  { extras: ["azure-identity"], modules: ["azure.identity"], modes: ["entra_id"] },
  {
    extras: ["bedrock"],
    modules: ["boto3"],
    providers: bedrock,
    modes: words("bedrock_converse bedrock-converse bedrock"),
    baseUrl: /\/\/bedrock-runtime\.[^/]+\.amazonaws\.com/,
  },
  {
    extras: ["vertex"],
    modules: ["google.auth"],
    providers: words("vertex vertex-ai vertexai google-vertex gcp-vertex"),
  },
];

export function modelSdksOf(agent: ModelUser): Sdk[] {
  const routes = routesOf(agent);
  const valuesOf = (...keys: string[]): string[] =>
    routes
      .flatMap((route) => keys.map((key) => route[key]))
      .flatMap((value) => (typeof value === "string" ? value.trim().toLowerCase() : []));
  return modelSdks.filter(
    ({ providers = [], modes = [], baseUrl, variables = [] }) =>
      valuesOf("provider").some((provider) => providers.includes(provider)) ||
      valuesOf("api_mode", "transport", "auth_mode").some((mode) => modes.includes(mode)) ||
      valuesOf("base_url", "api", "url").some((url) => baseUrl?.test(url)) ||
      variables.some((name) => agent.env?.[name]),
  );
}

/** Every block that says how to reach a model. */
export function routesOf({ config = {}, jobs }: ModelUser): Record<string, unknown>[] {
  const { model, fallback_model, fallback_providers, custom_providers, delegation, providers, auxiliary } = config;
  const named = [providers, auxiliary, jobs].filter(isMap).flatMap((blocks) => Object.values(blocks));
  return [model, fallback_model, fallback_providers, custom_providers, delegation, named].flat().filter(isMap);
}
