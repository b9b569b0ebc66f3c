// What the machine that runs the toolkit needs. Nothing is fetched or created.
import { execFile } from "node:child_process";
import { accessSync, constants, existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { parse } from "yaml";
import type { Target } from "../../converge/declaration.js";
import { Secrets, sourcesIn } from "../../converge/secrets.js";
import { messageOf } from "../../errors.js";
import type { Inventory } from "../../inventory/load.js";
import { claimsOf, clashByValue } from "../../inventory/single-owner.js";
import { projectPath } from "../../project.js";
import { pinnedPulumi } from "../../pulumi/engine/install.js";
import { engineVariables } from "../../pulumi/engine/pulumi.js";
import { Redactor } from "../../secrets/redact.js";
import { SecretResolver } from "../../secrets/resolve.js";
import { fromError, ok, problem, unknown, warning, type Check } from "./check.js";

const oldest = { node: "20.19", pulumi: "3.125" };
const getPulumi = `install Pulumi ${oldest.pulumi} or later: https://www.pulumi.com/docs/install/`;

type Answer = { said: string } | { failure: string } | undefined;

/** Undefined when there is no such program. */
async function ask(program: string, args: string[], cwd?: string): Promise<Answer> {
  try {
    const env = { ...process.env, ...engineVariables() };
    const { stdout, stderr } = await promisify(execFile)(program, args, { cwd, env, timeout: 60_000 });
    return { said: (stdout || stderr).trim() };
  } catch (error) {
    const { code, stderr } = error as { code?: unknown; stderr?: string };
    return code === "ENOENT" ? undefined : { failure: new Redactor().text(stderr?.trim() || messageOf(error)) };
  }
}

export async function checkTools(root?: string): Promise<Check[]> {
  const fetched = join(process.env.PULUMI_HOME || join(homedir(), ".pulumi"), "versions", pinnedPulumi, "bin/pulumi");
  const [own, ssh, git] = await Promise.all([
    ask("pulumi", ["version"]),
    ask("ssh", ["-V"]),
    ask("git", ["--version"]),
  ]);
  const pulumi = own ?? (await ask(fetched, ["version"]));
  const engine = pulumi && (own ? "pulumi" : fetched);
  return [
    judge("node", { said: process.version }, `install Node ${oldest.node} or later.`, oldest.node)!,
    judge("pulumi", pulumi, getPulumi, oldest.pulumi) ??
      warning("pulumi", `not on PATH, so the first \`up\` will fetch ${pinnedPulumi}`, `let it, or ${getPulumi}`),
    judge("ssh", ssh, "install OpenSSH's client.") ?? problem("ssh", "not on PATH", "install OpenSSH's client."),
    judge("git", git, "install git.") ?? warning("git", "not on PATH; `diff --base` and `pin` need it", "install git."),
    ...(root ? [await checkBackend(root, engine)] : []),
  ];
}

function judge(topic: string, answer: Answer, next: string, least = "0"): Check | undefined {
  if (!answer) return undefined;
  if ("failure" in answer) return problem(topic, `it does not run: ${answer.failure}`, next);
  const version = /\d+\.\d+[\w.]*/.exec(answer.said)?.[0];
  if (!version) return unknown(topic, `it gave no version: ${answer.said}`, next);
  const isOld = version.localeCompare(least, "en", { numeric: true }) < 0;
  return isOld ? problem(topic, `${version} is older than ${least}`, next) : ok(topic, version);
}

async function checkBackend(root: string, engine?: string): Promise<Check> {
  const topic = "backend";
  try {
    const settings = parse(readFileSync(join(root, "Pulumi.yaml"), "utf8")) as { backend?: { url?: string } } | null;
    const url = process.env.PULUMI_BACKEND_URL || settings?.backend?.url || "Pulumi's current login";
    // Pulumi would write to a folder merely to list its stacks.
    const folder = /^file:\/\/([^?]+)/.exec(url)?.[1];
    if (folder) return checkFolder(projectPath(root, folder));
    const name = new Redactor().text(url);
    const answer = engine ? await ask(engine, ["stack", "ls", "--json", "--non-interactive"], root) : undefined;
    if (!answer) return unknown(topic, `there is no pulumi with which to ask ${name}`, getPulumi);
    if ("said" in answer) return ok(topic, `${name} answers`);
    return problem(topic, answer.failure, "check backend.url in Pulumi.yaml, and the credentials for it.");
  } catch (error) {
    return problem(topic, `Pulumi.yaml cannot be read: ${messageOf(error)}`, "correct that file.");
  }
}

function checkFolder(folder: string): Check {
  let nearest = folder;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  try {
    accessSync(`${nearest}/`, constants.W_OK);
    return ok("backend", `state is kept in ${folder}`);
  } catch {
    const next = "make it one, or change backend.url in Pulumi.yaml.";
    return problem("backend", `${nearest} is not a folder that you can write to`, next);
  }
}

export async function checkSecrets(targets: Target[], inventory: Inventory): Promise<Check[]> {
  const sources = sourcesIn(targets);
  const readable = sources.filter((source) => !("pulumi" in source));
  const references = readable.map((secret) => ({ secret }));
  const secrets = await Secrets.resolve(references, inventory);
  const missing = new Set(
    readable.map((source) => secrets.of(source)).flatMap((one) => ("missing" in one ? one.missing : [])),
  );
  const clash = await clashByValue(claimsOf(inventory.hosts), new SecretResolver(inventory.root));
  const checks = [
    ...[...missing].map((text) => problem("secrets", text, "provide it where hermes-fleet runs.")),
    ...(clash ? [fromError("secrets", clash, "give each its own.")] : []),
  ];
  if (readable.length < sources.length) {
    checks.push(unknown("secrets", "only the engine can read those in Pulumi's config", "run `hermes-fleet preview`."));
  }
  return checks.length > 0 ? checks : [ok("secrets", `${secrets.values().length} found, none missing`)];
}
