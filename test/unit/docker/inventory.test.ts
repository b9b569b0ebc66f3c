import { expect, test } from "vitest";
import { declare } from "../../../components/declare.js";
import { box, complaints, load } from "../inventory/project.js";

const digest = `sha256:${"a".repeat(64)}`;
const docker = (keys = "", more = "", image = `hermes@${digest}`): string =>
  box(`hermes: { method: docker, image: "${image}", ${keys} }\n${more}`);

test.each([
  [box("hermes: { method: docker }"), "is needed with method: docker"],
  [docker("", "", "nousresearch/hermes-agent:latest"), "must be pinned by digest"],
  [docker("", "", `--privileged@${digest}`), "must be pinned by digest"],
  [docker("browser: true"), "has no effect with method: docker"],
  [docker("home: /home/agent"), "the whole account"],
  [docker("home: /opt/hermes/data"), "the image has its own /opt/hermes"],
  [docker("installEnv: { DOCKER_HOST: other }"), "the same engine"],
  [docker("", "gateway: { environment: { PATH: /bin } }"), "the container has its own"],
  [docker("", "gateway: { systemd: { Service: { MemoryMax: 4G } } }"), "Docker's client"],
  [docker("", "config: { terminal: { backend: docker } }"), "the engine's socket"],
  [docker("", "profiles: { p: { config: { terminal: { cwd: /srv } } } }"), "only /home/agent/.hermes is mounted"],
  [docker("", "platform: darwin-arm64\nadmin: ops@box\ndomain: system"), "starts only at a login"],
  [docker("", "platform: darwin-arm64\ndesktop: { build: true }"), "needs hermes.method: installer"],
  [docker("", "platform: darwin-arm64\ngrants: { gateway: [accessibility] }"), "do not reach a container"],
])("check refuses what cannot work in a container: %#", (inventory, message) => {
  expect(complaints(inventory)).toEqual([expect.stringContaining(message)]);
});

test.each([
  ["team/hermes:v1", "team/hermes"],
  ["registry.test:5000/hermes", "registry.test:5000/hermes"],
  ["registry.test:5000/hermes:v1", "registry.test:5000/hermes"],
])("the digest alone pins %s", (name, repository) => {
  const [host] = load(docker("", "config: { terminal: { cwd: /home/agent/.hermes/work } }", `${name}@${digest}`)).hosts;
  expect(declare(host.spec).release?.image).toBe(`${repository}@${digest}`);
});
