import { setTimeout as sleep } from "node:timers/promises";
import ssh2, { type AnyAuthMethod, type ParsedKey } from "ssh2";
import { cachedByFile } from "./file-cache.js";
import { expandPath, type Settings } from "./settings.js";

const keyIn = cachedByFile((text) => {
  const key = ssh2.utils.parseKey(text);
  return key instanceof Error ? undefined : key;
});

/** The logins that ssh2 can try: each `IdentityFile`, from disk or through the agent, then the agent's other keys. */
export async function loginsFor(settings: Settings): Promise<AnyAuthMethod[]> {
  const username = settings.user;
  const named = settings.identityFiles
    .map((path) => expandPath(path, settings))
    .flatMap((path) => keyIn(path) ?? keyIn(`${path}.pub`) ?? []);
  const socket = agentSocket(settings);
  const agentKeys = socket ? await keysInAgent(socket, settings.connectTimeoutMs) : [];
  const others = settings.options.identitiesonly === "yes" ? [] : agentKeys.filter((key) => !includes(named, key));

  return [...named, ...others].flatMap((key): AnyAuthMethod[] => {
    if (key.isPrivateKey()) return [{ type: "publickey", username, key }];
    return socket && includes(agentKeys, key) ? [{ type: "agent", username, agent: agentOffering(key, socket) }] : [];
  });
}

function includes(keys: ParsedKey[], key: ParsedKey): boolean {
  return keys.some((other) => other.getPublicSSH().equals(key.getPublicSSH()));
}

function agentSocket(settings: Settings): string | undefined {
  const agent = settings.options.identityagent ?? "SSH_AUTH_SOCK";
  if (agent === "none") return undefined;
  if (/^(SSH_AUTH_SOCK|\$\w+)$/.test(agent)) return process.env[agent.replace("$", "")];
  return expandPath(agent, settings);
}

/** An ssh-agent that is missing or does not answer counts as having no keys. */
function keysInAgent(socket: string, timeoutMs: number): Promise<ParsedKey[]> {
  const answer = new Promise<ParsedKey[]>((resolve) => {
    new ssh2.OpenSSHAgent(socket).getIdentities((_error, keys) => resolve((keys ?? []) as ParsedKey[]));
  });
  return Promise.race([answer, sleep(timeoutMs, [], { ref: false })]);
}

function agentOffering(key: ParsedKey, socket: string): ssh2.BaseAgent {
  const agent = new ssh2.OpenSSHAgent(socket);
  agent.getIdentities = (callback) => callback(null, [key]);
  return agent;
}
