import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import ssh2, { type AnyAuthMethod, type ParsedKey } from "ssh2";
import { cachedByFile } from "./file-cache.js";
import { expandPath, type Settings } from "./settings.js";

const keyIn = cachedByFile((text) => {
  const key = ssh2.utils.parseKey(text);
  return key instanceof Error ? undefined : key;
});

/**
 * The logins that ssh2 can try: each `IdentityFile`, from disk or through the agent, then the agent's other keys.
 * `areAll` tells whether the system's ssh is known to have no others.
 */
export async function loginsFor(
  settings: Settings,
  /** Called once the host has accepted a key, and we sign with it. */
  onSigned: () => void,
): Promise<{ logins: AnyAuthMethod[]; areAll: () => Promise<boolean> }> {
  const { user: username, options } = settings;
  const files = settings.identityFiles.map((path) => expandPath(path, settings));
  const named = files.flatMap((path) => keyIn(path) ?? keyIn(`${path}.pub`) ?? []);
  const socket = agentSocket(settings);
  const agentKeys = socket ? await keysInAgent(socket, settings.connectTimeoutMs) : [];
  const others = options.identitiesonly === "yes" ? [] : agentKeys.filter((key) => !includes(named, key));

  const logins = [...named, ...others].flatMap((key): AnyAuthMethod[] => {
    if (key.isPrivateKey()) {
      const sign: ParsedKey["sign"] = (...args) => (onSigned(), key.sign(...args));
      return [{ type: "publickey", username, key: Object.assign(Object.create(key) as ParsedKey, { sign }) }];
    }
    return socket && includes(agentKeys, key)
      ? [{ type: "agent", username, agent: agentOffering(key, socket, onSigned) }]
      : [];
  });
  // ssh2 passes over the keys that it cannot read, such as certificates and security keys.
  const isTried = (key?: ParsedKey): boolean => key !== undefined && (key.isPrivateKey() || includes(agentKeys, key));
  const areAll = async (): Promise<boolean> =>
    options.hostbasedauthentication !== "yes" &&
    files.every((path) => !existsSync(path) || isTried(keyIn(path) ?? keyIn(`${path}.pub`))) &&
    (!socket || (await countInAgent(socket)) === agentKeys.length);
  return { logins, areAll };
}

function countInAgent(socket: string): Promise<number> {
  const env = { ...process.env, SSH_AUTH_SOCK: socket };
  return new Promise((resolve) => {
    execFile("ssh-add", ["-l"], { env, timeout: 5000 }, (_error, listing) =>
      resolve(listing.match(/^\d/gm)?.length ?? 0),
    );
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

function agentOffering(key: ParsedKey, socket: string, onSigned: () => void): ssh2.BaseAgent {
  const agent = new ssh2.OpenSSHAgent(socket);
  agent.getIdentities = (callback) => callback(null, [key]);
  const sign = agent.sign.bind(agent) as (...args: unknown[]) => boolean;
  agent.sign = (...args: unknown[]): boolean => (onSigned(), sign(...args));
  return agent;
}
