// The real Preloop server, with one account; and the wheels that a host with no internet installs its plugin from.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { cached } from "../cache.js";
import { output, toolEnv } from "../command.js";
import { freePort } from "../free-port.js";
import { hostPaths } from "../hermes.js";

const serve = fileURLToPath(new URL("serve", import.meta.url));

/** Needs root and `scripts/setup --full`. `api` calls it with the account's `key`. */
export async function startPreloop({ address }) {
  const ports = [await freePort(), await freePort(), await freePort()];
  const url = `http://${address}:${ports[0]}`;
  const namespaces = ["--mount", "--pid", "--fork", "--mount-proc", "--kill-child"];
  const child = spawn("unshare", [...namespaces, serve, cached("preloop"), address, ...ports], { env: toolEnv });
  const ended = once(child, "close");
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (log = (log + chunk).slice(-20_000)));
  const stop = () => (child.stdin.end(), ended);

  /** Fails if the server ended by itself, which a test sees only as a refused connection. */
  async function close() {
    const died = child.exitCode !== null;
    const [code] = await stop();
    if (died) throw new Error(`Preloop ended by itself, with exit code ${code}:\n${log}`);
  }

  async function call(token, method, path, body) {
    const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: body && JSON.stringify(body) });
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
    return response.json();
  }

  try {
    while (!(await call("", "GET", "/health").catch(() => false))) {
      if (child.exitCode !== null) throw new Error(`Preloop did not start:\n${log}`);
      await sleep(500);
    }
    const user = { username: "operator", password: randomBytes(12).toString("hex") };
    await call("", "POST", "/auth/register", { ...user, email: "operator@example.com" });
    const { access_token: session } = await call("", "POST", "/auth/token/json", user);
    const { key } = await call(session, "POST", "/auth/api-keys", { name: "fleet" });
    return { url, key, api: (...args) => call(key, ...args), person: (...args) => call(session, ...args), close };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** The status of a JSON-RPC ping with an agent's token: 200 while it lives, and 401 once it is dead. */
export async function pingWith(url, token) {
  const response = await fetch(`${url}/mcp/v1`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${token}`,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" }),
  });
  await response.text();
  return response.status;
}

/** Copies a folder of wheels to a host, and returns the `hermes.installEnv` that finds them. */
export async function giveWheels(host, folder) {
  const copies = readdirSync(folder).map(
    (name) => `base64 --decode >${name} <<'END'\n${readFileSync(join(folder, name)).toString("base64")}\nEND`,
  );
  const there = await output(host.run(["set -e; mkdir -p ~/wheels; cd ~/wheels; pwd", ...copies].join("\n")));
  return { UV_OFFLINE: "1", UV_FIND_LINKS: `${there.trim()},${hostPaths.wheels}` };
}

/** The agent's own token, from a profile's folder. Empty if it has none. */
export async function tokenOn(host, folder = "~/.hermes") {
  return (await output(host.run(`sed -n 's/^ *bearer_token: //p' ${folder}/config.yaml | tr -d '"'`))).trim();
}
