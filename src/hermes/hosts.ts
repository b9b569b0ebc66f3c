// The servers that Hermes calls for each model provider and channel. All are reached on port 443.

interface Provider {
  /** Values of `provider`. */
  names: string[];
  hosts: string[];
  /** Variables in .env whose presence lets Hermes choose it by itself. */
  keys: string[];
}

const provider = (names: string, hosts: string, keys?: string): Provider => ({
  names: names.split(" "),
  hosts: hosts.split(" "),
  keys: keys?.split(" ") ?? [],
});

export const providerHosts: readonly Provider[] = [
  provider("openrouter or", "openrouter.ai", "OPENROUTER_API_KEY"),
  provider("nous nous-portal nousresearch", "inference-api.nousresearch.com portal.nousresearch.com", "NOUS_API_KEY"),
  provider("anthropic claude claude-code claude-oauth", "api.anthropic.com", "ANTHROPIC_API_KEY ANTHROPIC_TOKEN"),
  provider("openai openai-api", "api.openai.com", "OPENAI_API_KEY"),
  provider("openai-codex codex", "chatgpt.com auth.openai.com"),
  provider("gemini google google-gemini", "generativelanguage.googleapis.com", "GOOGLE_API_KEY GEMINI_API_KEY"),
  provider("copilot github-copilot", "api.githubcopilot.com api.github.com", "COPILOT_GITHUB_TOKEN"),
  provider("xai grok x-ai", "api.x.ai", "XAI_API_KEY"),
  provider("deepseek", "api.deepseek.com", "DEEPSEEK_API_KEY"),
  provider("zai glm z-ai", "api.z.ai", "GLM_API_KEY ZAI_API_KEY"),
  provider("kimi-coding kimi moonshot", "api.moonshot.ai api.kimi.com", "KIMI_API_KEY"),
  provider("minimax minimax-oauth", "api.minimax.io", "MINIMAX_API_KEY"),
  provider("alibaba dashscope", "dashscope-intl.aliyuncs.com", "DASHSCOPE_API_KEY"),
  provider("qwen-oauth qwen", "portal.qwen.ai chat.qwen.ai"),
  provider("huggingface hf", "router.huggingface.co"),
  provider("nvidia nvidia-nim", "integrate.api.nvidia.com", "NVIDIA_API_KEY"),
  provider("ai-gateway vercel", "ai-gateway.vercel.sh", "AI_GATEWAY_API_KEY"),
  provider("opencode opencode-zen opencode-go", "opencode.ai", "OPENCODE_ZEN_API_KEY OPENCODE_GO_API_KEY"),
  provider("ollama-cloud", "ollama.com"),
  provider("fireworks", "api.fireworks.ai"),
  provider("deepinfra", "api.deepinfra.com"),
];

interface ChannelHosts {
  hosts?: string[];
  /** Settings that hold a URL. As in the table of channels, one in capitals is a variable. */
  urls?: string[];
  /** Settings that hold a host and its port, with the usual port. */
  servers?: [host: string, port: string, usual: number][];
  /** Unless it is given an address. The others listen on every one. */
  listensOnLoopback?: true;
}

/** A channel that is not here has hosts that we do not know. */
export const channelHosts: Partial<Record<string, ChannelHosts>> = {
  api_server: { listensOnLoopback: true },
  a2a: { listensOnLoopback: true },
  bluebubbles: { urls: ["BLUEBUBBLES_SERVER_URL"], listensOnLoopback: true },
  chorus: {},
  discord: {
    hosts: [
      ...["discord.com", "cdn.discordapp.com", "media.discordapp.net", "gateway.discord.gg"],
      ...["b", "c", "d"].map((zone) => `gateway-us-east1-${zone}.discord.gg`),
    ],
  },
  email: {
    servers: [
      ["EMAIL_IMAP_HOST", "EMAIL_IMAP_PORT", 993],
      ["EMAIL_SMTP_HOST", "EMAIL_SMTP_PORT", 587],
    ],
  },
  homeassistant: { urls: ["HASS_URL", "extra.url"] },
  irc: { servers: [["IRC_SERVER", "IRC_PORT", 6697]] },
  line: { hosts: ["api.line.me", "api-data.line.me"] },
  matrix: { urls: ["MATRIX_HOMESERVER", "extra.homeserver"] },
  mattermost: { urls: ["MATTERMOST_URL", "extra.url"] },
  ntfy: { hosts: ["ntfy.sh"], urls: ["NTFY_SERVER_URL"] },
  signal: { urls: ["SIGNAL_HTTP_URL"] },
  slack: { hosts: ["slack.com", "files.slack.com", "wss-primary.slack.com", "wss-backup.slack.com"] },
  sms: { hosts: ["api.twilio.com"] },
  telegram: { hosts: ["api.telegram.org"], urls: ["extra.base_url", "extra.base_file_url"] },
  webhook: {},
  whatsapp_cloud: { hosts: ["graph.facebook.com"] },
};
