// Gives a lab host or a simulated Mac the stand-in for Docker, with a registry that holds some versions of Hermes.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { sha256 } from "../../src/hash.js";
import { sh } from "../../src/shell.js";
import { cached } from "../lab/cache.js";
import { hostPaths, output } from "../lab/index.js";
import { read } from "./fleet.js";

const standIn = (name) => fileURLToPath(new URL(`../lab/stand-ins/docker/${name}`, import.meta.url));
const systemCalls = fileURLToPath(new URL("../lab/mac/lib", import.meta.url));
const write = (path, text) => sh`printf %s ${text} >${path} && chmod 755 ${path}`;
const client = (python) => write("/usr/local/bin/docker", `#!${python} -IS\n${readFileSync(standIn("client.py"))}`);
const requirement = (version) => `hermes-agent[messaging,mcp]==${version}`;

export const imageOf = (version) => `registry.test/hermes@sha256:${sha256(version)}`;
export const inDocker = (version) => ({ version, method: "docker", image: imageOf(version) });

/** The engine's folder on a Linux host. */
export const engineFolder = "/var/lib/docker";

/** The engine is a system service, as Docker's package makes it. Nobody is in the docker group yet. */
export async function installDocker(host, versions) {
  const unit = `[Service]\nExecStart=/usr/bin/python3 -B /opt/docker/engine.py ${engineFolder} /run/docker.sock
[Install]\nWantedBy=multi-user.target\n`;
  const files = [...["engine.py", "container.py", "build-image.sh"].map(standIn), `${systemCalls}/linux.py`];
  const script = [
    `set -e; groupadd docker; mkdir /opt/docker; install -d -o agent ${engineFolder}/registry`,
    ...files.map((path) => write(`/opt/docker/${path.split("/").at(-1)}`, readFileSync(path, "utf8"))),
    client("/usr/bin/python3"),
    sh`printf %s ${unit} >/etc/systemd/system/docker.service`,
    "systemctl enable --now --quiet docker",
    "until docker version >/dev/null 2>&1; do sleep 0.1; done",
  ];
  await output(host.root(script.join("\n")));
  for (const version of versions) {
    const folder = `${engineFolder}/registry/${sha256(version)}`;
    await read(
      host,
      sh`/opt/docker/build-image.sh ${folder} ${requirement(version)} ${hostPaths.uv} ${hostPaths.wheels}`,
    );
  }
}

/** The engine runs outside the Mac, as in Docker Desktop's virtual machine. Resolves with its `folder` and `stop`. */
export async function installDockerDesktop(mac, versions) {
  const [folder, disk] = [`${mac.dir}/docker`, `${mac.dir}/disk`];
  for (const version of versions) {
    const image = `${folder}/registry/${sha256(version)}`;
    const args = [image, requirement(version), cached("hermes/bin/uv"), cached("hermes/wheels")];
    execFileSync(standIn("build-image.sh"), args, { env: { HOME: mac.dir } });
  }
  await output(mac.root(client("/System/Linux/bin/python3")));
  const sockets = `${disk}${mac.home}/.docker/run`;
  mkdirSync(sockets, { recursive: true });
  const engine = spawn("/usr/bin/python3", ["-B", standIn("engine.py"), folder, `${sockets}/docker.sock`, disk], {
    env: { PYTHONPATH: systemCalls },
    stdio: ["pipe", "inherit", "inherit"],
  });
  const ended = once(engine, "close");
  const answers = async () => (await mac.run("/usr/local/bin/docker version")).code;
  await expect.poll(answers, { timeout: 60_000 }).toBe(0);
  return { folder, stop: () => (engine.stdin.end(), ended) };
}

const lines = async (host, args) => (await read(host, `/usr/local/bin/docker ${args}`)).split("\n").filter(Boolean);

/** The ids of the running containers. Each start has another. */
export const containersOn = (host) => lines(host, "container ls --quiet");

/** Which of these versions the engine has an image of. */
export async function pulledOn(host, versions) {
  const ids = await lines(host, "image ls --quiet");
  return versions.filter((version) => ids.includes(sha256(version).slice(0, 12)));
}
