// Gives a host this machine's Node and npm, a registry that has the stand-in for Cotal, and a mesh on its loopback.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { cpSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { vi } from "vitest";
import { output, run } from "../lab/command.js";
import { freePort } from "../lab/free-port.js";
import { standInVersions } from "../lab/index.js";
import { copyNode, copyTo } from "./copy.js";
import { read } from "./fleet.js";
import { targetNamed } from "./direct.js";

const standIn = new URL("../lab/stand-ins/cotal", import.meta.url);

function pack(manifest) {
  const folder = mkdtempSync(join(tmpdir(), "cotal-package-"));
  try {
    cpSync(standIn, `${folder}/package`, { recursive: true });
    writeFileSync(`${folder}/package/package.json`, JSON.stringify(manifest));
    return execFileSync("tar", ["-czC", folder, "package"]);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** `releases` maps each version to more of its package.json. `hermes` there is the version that its seats run. */
async function startRegistry(address, releases) {
  const bodies = new Map();
  const server = createServer(({ url }, response) =>
    response.writeHead(bodies.has(url) ? 200 : 404).end(bodies.get(url)),
  );
  await once(server.listen(0, address), "listening");
  const url = `http://${address}:${server.address().port}`;
  const versions = Object.entries(releases).map(([version, more]) => {
    const manifest = { name: "cotal-ai", version, type: "module", bin: { cotal: "cotal.js" }, ...more };
    const tarball = pack(manifest);
    bodies.set(`/${version}.tgz`, tarball);
    const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
    return [version, { ...manifest, dist: { tarball: `${url}/${version}.tgz`, integrity } }];
  });
  bodies.set(
    "/cotal-ai",
    JSON.stringify({ name: "cotal-ai", "dist-tags": {}, versions: Object.fromEntries(versions) }),
  );
  return { url, close: () => server.close().closeAllConnections() };
}

/** Also unpacks a copy of the stand-in, which plays the mesh's own machine. */
async function giveNode(host, sshConfig, registry) {
  const npm = dirname(dirname(realpathSync(join(dirname(process.execPath), "npm"))));
  await read(host, `mkdir -p ~/.local/bin ~/broker && echo registry=${registry.url} >~/.npmrc`);
  copyTo(sshConfig, host, npm, ["bin", "lib", "node_modules", "package.json", "index.js"], "npm");
  await output(run("ssh", ["-F", sshConfig, host.name, "tar xzf - -C broker"], { input: pack({ type: "module" }) }));
  await read(host, "ln -s ~/npm/bin/npm-cli.js ~/.local/bin/npm");
  if (host.platform) await read(host, "ln -s /System/Node/bin/node ~/.local/bin/node");
  else await copyNode(sshConfig, host, ".local");
}

/** Resolves with the text of the mesh's account file, which holds its signing seed. */
export async function startMesh(host, server) {
  await read(
    host,
    `cd ~/broker
    rm -rf home
    COTAL_HOME=home nohup ~/.local/bin/node package/cotal.js up --space acme --root . --server ${server} >log 2>&1 </dev/null &
    echo $! >~/broker/pid`,
  );
  await vi.waitFor(() => read(host, "ls ~/broker/home/meshes/*"), { timeout: 60_000, interval: 200 });
  return read(host, "cat ~/broker/.cotal/auth/account.*.json");
}

export const stopMesh = (host) => read(host, 'kill -KILL "$(cat ~/broker/pid)"');

export const scout = "~/.hermes/profiles/scout";
export const seatKey = "seat marker '$(id)' 4c1d9e07b2a85f36";

/** Declares a managed and an adopted seat on a mesh with static auth, and readies the host for them. */
export async function prepareCotal({ project, sshConfig, lab }, host) {
  const hermes = standInVersions.healthy;
  const releases = {
    "0.184.0": { hermes },
    "0.185.0": { hermes },
    "0.186.0": { hermes: "0.19.0" },
    "9.0.0": { hermes, engines: { node: ">=999" } },
  };
  const registry = await startRegistry(lab?.controllerAddress ?? "127.0.0.1", releases);
  await giveNode(host, sshConfig ?? lab.sshConfig, registry);
  const server = `nats://127.0.0.1:${await freePort()}`;
  const account = await startMesh(host, server);
  project.write("account.json", account);
  project.write("seat.key", seatKey);
  project.write("reviewer.md", "---\nname: reviewer\nsubscribe: [reviews]\n---\nYou review code.\n");
  const spec = Object.assign(project.inventory.hosts[host.name], {
    profiles: { scout: {} },
    cotal: {
      version: "0.184.0",
      mesh: { space: "acme", server, auth: { account: { secret: { file: `${project.root}/account.json` } } } },
      seats: {
        reviewer: {
          persona: `${project.root}/reviewer.md`,
          model: "mock",
          env: { OWN_KEY: { secret: { file: `${project.root}/seat.key` } } },
        },
        scout: { profile: "scout" },
      },
    },
  });
  const seed = JSON.parse(account).account.signingSeed;
  const target = () => targetNamed(project, host.name);
  return { spec, server, seed, registry, target };
}
