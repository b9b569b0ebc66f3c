// What Pulumi's state knows of hosts. Nothing here connects to one.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { memoized } from "../../cache.js";
import { FleetError } from "../../errors.js";
import { usesIn, type Use } from "../../operations/secrets/uses.js";
import { commandAt, type Job } from "../installer/job.js";
import { decodeOutputs, type Properties, type State } from "../provider/codec.js";
import { hostAt, listStacks, localBackend, projectName, stacksIn, succeed } from "./pulumi.js";
import { backendName } from "./stack-names.js";

export interface Recorded extends State {
  stack: string;
  urn: string;
  id: string;
}

export interface Resource {
  urn: string;
  id?: string;
  type: string;
  inputs?: Properties;
  outputs?: Properties;
}

export interface Deployment {
  resources?: Resource[];
  pending_operations?: unknown[];
  secrets_providers?: { state?: { salt?: string } };
}

type Stacks = Map<string, Deployment>;

const peekLimitMs = 20_000;

/** Every host of every stack, apart from those whose whole record is encrypted. */
export async function recordedHosts(root: string): Promise<Recorded[]> {
  return hostsIn(await readStacks(root));
}

/** The state as it is now, of those stacks that exist and are wanted. */
export async function readStacks(root: string, isWanted: (stack: string) => boolean = () => true): Promise<Stacks> {
  return readFolder(root, isWanted) ?? exportAll(root, [...(await listStacks(root)).keys()].filter(isWanted));
}

/** Whether a file backend has a lock on the stack. Other backends show theirs only to the engine. */
export function hasLockFile(root: string, stack: string): boolean {
  const backend = localBackend(root);
  const folder = backend && join(backend, ".pulumi/locks/organization", projectName(root), stack);
  return folder !== undefined && existsSync(folder) && readdirSync(folder).some((file) => file.endsWith(".json"));
}

/** The state as this process first saw it. It installs nothing, and a backend that cannot be read counts as empty. */
export const peekAtState = memoized(async (root: string): Promise<Stacks> => {
  const signal = AbortSignal.timeout(peekLimitMs);
  try {
    return readFolder(root) ?? (await exportAll(root, [...(await stacksIn(root, { signal })).keys()], signal));
  } catch {
    return new Map();
  }
});

export const peekAtHosts = memoized(async (root: string): Promise<Recorded[]> => hostsIn(await peekAtState(root)));

/** The inventory's hosts that the state has, by their URNs, which even an encrypted record shows. */
export async function namesInState(root: string): Promise<{ host: string; stack: string }[]> {
  return [...(await peekAtState(root))].flatMap(([stack, { resources = [] }]) =>
    resources.flatMap(({ urn }) => {
      const host = hostAt(urn);
      return host ? [{ host, stack }] : [];
    }),
  );
}

/** A file backend is read in place, since `drift` takes less time than starting Pulumi for each stack would. */
function readFolder(root: string, isWanted: (stack: string) => boolean = () => true): Stacks | undefined {
  const backend = localBackend(root);
  if (!backend) return undefined;
  if (!existsSync(join(backend, ".pulumi/stacks"))) return new Map();
  const folder = join(backend, ".pulumi/stacks", projectName(root));
  const files = existsSync(folder) ? readdirSync(folder).filter((file) => /\.json(\.gz|\.zst)?$/.test(file)) : [];
  // An older layout, and compressed checkpoints, are left to Pulumi.
  if (files.length === 0 || files.some((file) => !file.endsWith(".json"))) return undefined;
  const read = (stack: string): Deployment => {
    const text = readFileSync(join(folder, `${stack}.json`), "utf8");
    try {
      const { checkpoint } = JSON.parse(text) as { checkpoint: Partial<Record<"latest" | "Latest", Deployment>> };
      // Pulumi 3.125 writes the capital after an import or a `state delete`, and reads both.
      return checkpoint.latest ?? checkpoint.Latest ?? {};
    } catch {
      const next = `put Pulumi's previous copy, ${join(folder, stack)}.json.bak, in its place.`;
      throw new FleetError(`The state of stack ${stack} is damaged.`, next);
    }
  };
  const stacks = files.map((file) => file.replace(/\.json$/, "")).filter(isWanted);
  return new Map(stacks.map((stack) => [stack, read(stack)]));
}

async function exportAll(root: string, stacks: string[], signal?: AbortSignal): Promise<Stacks> {
  return new Map(
    await pLimit(4).map(stacks, async (stack) => [stack, await exportStack(root, stack, signal)] as const),
  );
}

function hostsIn(stacks: Stacks): Recorded[] {
  const recorded: Recorded[] = [];
  for (const [stack, { resources = [] }] of stacks) {
    for (const { urn, id = "", type, outputs: { __state, pending } = {} } of resources) {
      if (!type.startsWith("hermes-fleet:") || typeof __state !== "string") continue;
      const reason = typeof pending === "string" ? pending : undefined;
      recorded.push({ ...decodeOutputs({ __state, pending: reason }), stack, urn, id });
    }
    // A host whose first apply failed may be known by an installer alone.
    for (const { urn, id = "", outputs: { stdin } = {} } of resources) {
      const name = commandAt(urn)?.host;
      if (!name || typeof stdin !== "string") continue;
      if (recorded.some((one) => one.stack === stack && one.inputs.host.name === name)) continue;
      recorded.push({ inputs: JSON.parse(stdin) as Job, sealed: false, untouched: true, stack, urn, id });
    }
  }
  return recorded;
}

/** All that the host may have been given, including secrets that could not be removed while it was unreachable. */
export function usesRecorded({ inputs, unwithdrawn = [] }: Pick<State, "inputs" | "unwithdrawn">): Use[] {
  return [...usesIn(inputs.declared), ...unwithdrawn];
}

export async function dropFromState(root: string, { stack, urn, inputs }: Recorded): Promise<void> {
  const urns = ((await exportStack(root, stack)).resources ?? []).map((resource) => resource.urn);
  // Its installers go with it. The state lists a resource after those that it depends on.
  for (const one of urns.filter((one) => one === urn || commandAt(one)?.host === inputs.host.name).reverse()) {
    await succeed(root, ["state", "delete", one, "--yes", "--stack", backendName(root, stack)]);
  }
}

export async function exportStack(root: string, stack: string, signal?: AbortSignal): Promise<Deployment> {
  const exported = await succeed(root, ["stack", "export", "--stack", backendName(root, stack)], { signal });
  return (JSON.parse(exported) as { deployment?: Deployment }).deployment ?? {};
}
