import type * as z from "zod";
import { dig } from "../../src/hermes/channels.js";
import { machineOf } from "../spec/account.js";
import type { HostSpec } from "../spec/feature.js";
import { expand } from "../spec/fields.js";

type Problem = [path: string[], reason: string];

/** Where the image keeps Hermes's code. */
const imageCode = "/opt/hermes";
const choosesEngine = /^DOCKER_(HOST|CONTEXT)$/;
const confinesProcesses = /^(Memory|CPU|Tasks|IO|Limit|Nice$|IPAddress)/;

const isWithin = (path: string, folder: string): boolean => `${path}/`.startsWith(`${folder}/`);
const namesLike = (pattern: RegExp, map: object = {}): string[] =>
  Object.keys(map).filter((name) => pattern.test(name));

/** Refuses what a Hermes in a container cannot do. */
export function checkDocker(spec: HostSpec, context: z.RefinementCtx): void {
  if (spec.hermes.method !== "docker") return;
  const { home } = machineOf(spec);
  const hermesHome = expand(spec.hermes.home, home);
  const problems = [
    ...homeProblems(hermesHome),
    ...serviceProblems(spec),
    ...agentProblems(spec.config, ["config"], hermesHome),
    ...Object.entries(spec.profiles ?? {}).flatMap(([name, { config }]) =>
      agentProblems(config, ["profiles", name, "config"], hermesHome),
    ),
  ];
  for (const [path, reason] of problems) {
    context.addIssue({ code: "custom", path, message: `cannot work with hermes.method: docker, because ${reason}` });
  }
}

function homeProblems(hermesHome: string): Problem[] {
  return isWithin(hermesHome, imageCode) ? [[["hermes", "home"], `the image has its own ${imageCode}`]] : [];
}

function serviceProblems({ hermes, gateway, domain, grants }: HostSpec): Problem[] {
  const each = (path: string[], names: string[], reason: string): Problem[] =>
    names.map((name) => [[...path, name], reason]);
  const oneEngine = "every command must reach the same engine; choose it with `docker context use` on the host";
  return [
    ...each(["hermes", "installEnv"], namesLike(choosesEngine, hermes.installEnv), oneEngine),
    ...each(["gateway", "environment"], namesLike(choosesEngine, gateway.environment), oneEngine),
    ...each(["gateway", "environment"], namesLike(/^(PATH|HOME)$/, gateway.environment), "the container has its own"),
    ...each(
      ["gateway", "systemd", "Service"],
      namesLike(confinesProcesses, gateway.systemd?.Service),
      "it would limit Docker's client, and not the container",
    ),
    ...each(["grants"], namesLike(/^(gateway|computerUse)$/, grants), "privacy grants do not reach a container"),
    ...each([], domain === "system" ? ["domain"] : [], "a Mac's engine starts only at a login; use domain: gui"),
  ];
}

function agentProblems(config: unknown, path: string[], hermesHome: string): Problem[] {
  const problems: Problem[] = [];
  if (dig(config, "terminal.backend") === "docker") {
    problems.push([[...path, "terminal", "backend"], "the container is not given the engine's socket"]);
  }
  const folder = dig(config, "terminal.cwd");
  if (typeof folder === "string" && folder.startsWith("/") && !isWithin(folder, hermesHome)) {
    problems.push([[...path, "terminal", "cwd"], `only ${hermesHome} is mounted in the container`]);
  }
  const toolsets = dig(config, "toolsets");
  if (Array.isArray(toolsets) && toolsets.includes("computer_use")) {
    problems.push([[...path, "toolsets"], "computer_use needs a desktop, and the container has none"]);
  }
  return problems;
}
