import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { parse } from "yaml";
import { FleetError } from "../../errors.js";
import { projectPath } from "../../project.js";
import { prepareEngine } from "./install.js";
import { keepingFile } from "./stack-file.js";
import { backendName, listArguments, noteListed } from "./stack-names.js";

export const stackType = "pulumi:pulumi:Stack";
export const fleetType = "hermes-fleet:index:Fleet";
export const hostType = "hermes-fleet:index:HermesHost";

/** The name of the inventory's host that a resource stands for, if it stands for one. */
export const hostAt = (urn: string): string | undefined => urn.split(`:Fleet$${hostType}::`)[1];

export interface Invocation {
  signal?: AbortSignal;
  env?: Record<string, string>;
  /** Takes each line of standard output as it comes, which is then not collected. */
  onLine?: (line: string) => void;
}

/** What plain `pulumi` needs and `Pulumi.yaml` cannot say. Whatever the operator has set is left as it is. */
export function engineVariables(): Record<string, string> {
  const wanted: Record<string, string> = {
    // Otherwise one failed host stops the rest.
    PULUMI_CONTINUE_ON_ERROR: "true",
    PULUMI_SKIP_UPDATE_CHECK: "true",
    // Hosts wait on the network, not on this machine's cores.
    PULUMI_PARALLEL: "50",
    // State has no secret unless one comes from Pulumi config, and an empty passphrase is refused then.
    ...(process.env.PULUMI_CONFIG_PASSPHRASE_FILE === undefined && { PULUMI_CONFIG_PASSPHRASE: "" }),
  };
  return Object.fromEntries(Object.entries(wanted).filter(([name]) => process.env[name] === undefined));
}

/** Runs the `pulumi` on PATH in the project's folder. */
export async function pulumi(
  root: string,
  args: string[],
  { env, onLine, signal }: Invocation = {},
): Promise<{ code: number; stdout: string; stderr: string }> {
  const child = spawn("pulumi", [...args, "--non-interactive"], {
    cwd: root,
    // The engine makes a new checkpoint at every step, and would spend much of its time collecting the old ones.
    env: { GOGC: "400", ...process.env, ...engineVariables(), ...env },
    stdio: ["ignore", "pipe", "pipe"],
    signal,
  });
  const lines: string[] = [];
  createInterface(child.stdout).on("line", onLine ?? ((line) => lines.push(line)));
  try {
    const [[code], stderr] = await Promise.all([once(child, "close") as Promise<[number | null]>, text(child.stderr)]);
    return { code: code ?? 1, stdout: lines.join("\n"), stderr };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    throw new FleetError(
      "There is no pulumi on PATH.",
      "install Pulumi 3.125 or later: https://www.pulumi.com/docs/install/",
    );
  }
}

/** How many resources each of the backend's stacks has. */
export async function listStacks(root: string): Promise<Map<string, number>> {
  await prepareBackend(root);
  return stacksIn(root);
}

/** All that `pulumi` needs before it can run in this project. */
export async function prepareBackend(root: string): Promise<void> {
  await prepareEngine(root);
  const folder = localBackend(root);
  // Pulumi does not make a file backend's folder, and git does not keep an empty one.
  if (folder) mkdirSync(folder, { recursive: true });
}

export async function stacksIn(root: string, invocation?: Invocation): Promise<Map<string, number>> {
  const listed = JSON.parse(await succeed(root, listArguments(root), invocation)) as {
    name: string;
    resourceCount?: number;
  }[];
  const names = noteListed(
    root,
    listed.map(({ name }) => name),
  );
  return new Map(names.map((name, index) => [name, listed[index]!.resourceCount ?? 0]));
}

/** Creates those of these stacks that the backend lacks, and lists them all. */
export async function ensureStacks(
  root: string,
  stacks: { name: string; file: string }[],
): Promise<Map<string, number>> {
  const sizes = await listStacks(root);
  for (const stack of stacks.filter((one) => !sizes.has(one.name))) {
    await createStack(root, stack);
    sizes.set(stack.name, 0);
  }
  return sizes;
}

export function createStack(root: string, { name, file }: { name: string; file: string }): Promise<void> {
  return keepingFile(join(root, file), () => succeed(root, ["stack", "init", backendName(root, name), "--no-select"]));
}

export async function succeed(root: string, args: string[], invocation?: Invocation): Promise<string> {
  const { code, stdout, stderr } = await pulumi(root, args, invocation);
  if (code !== 0) throw new FleetError(`pulumi ${args.slice(0, 2).join(" ")} failed:\n${stderr.trim()}`);
  return stdout;
}

/** The folder of a file backend. */
export function localBackend(root: string): string | undefined {
  const url = process.env.PULUMI_BACKEND_URL || readFileSync(join(root, "Pulumi.yaml"), "utf8");
  const folder = /^[^#\n]*file:\/\/([^\s"'?},]+)/m.exec(url)?.[1];
  return folder && projectPath(root, folder);
}

export function projectName(root: string): string {
  return (parse(readFileSync(join(root, "Pulumi.yaml"), "utf8")) as { name: string }).name;
}
