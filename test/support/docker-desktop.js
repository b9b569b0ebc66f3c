// Gives a simulated Mac the stand-in for Docker Desktop, with a registry that holds some versions of Hermes.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { sha256 } from "../../src/hash.js";
import { sh } from "../../src/shell.js";
import { cached } from "../lab/cache.js";
import { output } from "../lab/index.js";
import { read } from "./fleet.js";

const standIn = (name) => fileURLToPath(new URL(`../lab/stand-ins/docker/${name}`, import.meta.url));
const buildVenv = fileURLToPath(new URL("../lab/docker/build-venv.sh", import.meta.url));
const systemCalls = fileURLToPath(new URL("../lab/mac/lib", import.meta.url));
const write = (path, text) => sh`printf %s ${text} >${path} && chmod 755 ${path}`;
const client = (python) => write("/usr/local/bin/docker", `#!${python} -IS\n${readFileSync(standIn("client.py"))}`);
const requirement = (version) => `hermes-agent[messaging,mcp]==${version}`;

export const imageOf = (version) => `registry.test/hermes@sha256:${sha256(version)}`;
export const inDocker = (version) => ({ version, method: "docker", image: imageOf(version) });

/** The engine runs outside the Mac, as in Docker Desktop's virtual machine. Resolves with its `folder` and `stop`. */
export async function installDockerDesktop(mac, versions) {
  const [folder, disk] = [`${mac.dir}/docker`, `${mac.dir}/disk`];
  for (const version of versions) {
    const image = `${folder}/registry/${sha256(version)}`;
    const args = [image, requirement(version), cached("hermes/bin/uv"), cached("hermes/wheels")];
    execFileSync(buildVenv, args, { env: { HOME: mac.dir } });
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
