// What Pulumi's state knows of hosts. Nothing here connects to one.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { memoized } from "../../cache.js";
import { usesIn, type Use } from "../../operations/secrets/uses.js";
import { commandAt, type Job } from "../installer/job.js";
import { decodeOutputs, type State } from "../provider/codec.js";
import { hostType, listStacks, localBackend, projectName, stacksIn, succeed } from "./pulumi.js";
import { backendName } from "./stack-names.js";

export interface Recorded extends State {
  stack: string;
  urn: string;
  id: string;
}

interface Resource {
  urn: string;
  id?: string;
  type: string;
  outputs?: { __state?: unknown; pending?: unknown; stdin?: unknown };
}

type Deployment = { resources?: Resource[]; pending_operations?: unknown[] };
type Stacks = Map<string, Resource[]>;

const peekLimitMs = 20_000;

/** Every host of every stack, apart from those whose whole record is encrypted. */
export async function recordedHosts(root: string): Promise<Recorded[]> {
  return hostsIn(readFolder(root) ?? (await exportAll(root, await listStacks(root))));
}

/** The state as this process first saw it. It installs nothing, and a backend that cannot be read counts as empty. */
export const peekAtState = memoized(async (root: string): Promise<Stacks> => {
  const signal = AbortSignal.timeout(peekLimitMs);
  try {
    return readFolder(root) ?? (await exportAll(root, await stacksIn(root, { signal }), signal));
  } catch {
    return new Map();
  }
});

export const peekAtHosts = memoized(async (root: string): Promise<Recorded[]> => hostsIn(await peekAtState(root)));

/** The inventory's hosts that the state has, by their URNs, which even an encrypted record shows. */
export async function namesInState(root: string): Promise<{ host: string; stack: string }[]> {
  return [...(await peekAtState(root))].flatMap(([stack, resources]) =>
    resources.flatMap(({ urn }) => {
      const [, host] = urn.split(`:Fleet$${hostType}::`);
      return host ? [{ host, stack }] : [];
    }),
  );
}

/** A file backend is read in place, since `drift` takes less time than starting Pulumi for each stack would. */
function readFolder(root: string): Stacks | undefined {
  const backend = localBackend(root);
  if (!backend) return undefined;
  if (!existsSync(join(backend, ".pulumi/stacks"))) return new Map();
  const folder = join(backend, ".pulumi/stacks", projectName(root));
  const files = existsSync(folder) ? readdirSync(folder).filter((file) => /\.json(\.gz|\.zst)?$/.test(file)) : [];
  // An older layout, and compressed checkpoints, are left to Pulumi.
  if (files.length === 0 || files.some((file) => !file.endsWith(".json"))) return undefined;
  return new Map(
    files.map((file) => {
      const { checkpoint } = JSON.parse(readFileSync(join(folder, file), "utf8")) as {
        checkpoint: { latest?: Deployment };
      };
      return [file.replace(/\.json$/, ""), checkpoint.latest?.resources ?? []];
    }),
  );
}

async function exportAll(root: string, sizes: Map<string, number>, signal?: AbortSignal): Promise<Stacks> {
  const each = async (stack: string) => [stack, (await exportStack(root, stack, signal)).resources ?? []] as const;
  return new Map(await pLimit(4).map([...sizes.keys()], each));
}

function hostsIn(stacks: Stacks): Recorded[] {
  const recorded: Recorded[] = [];
  for (const [stack, resources] of stacks) {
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
