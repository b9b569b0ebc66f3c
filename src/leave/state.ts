// What Pulumi's state knows of hosts. Nothing here connects to one.
import { listStacks, succeed } from "../engine/pulumi.js";
import { commandAt, type Job } from "../installer/job.js";
import { decodeOutputs, type State } from "../provider/codec.js";
import { usesIn, type Use } from "../converge/secret-uses.js";

export interface Recorded extends State {
  stack: string;
  urn: string;
}

interface Resource {
  urn: string;
  type: string;
  outputs?: { __state?: unknown; pending?: unknown; stdin?: unknown };
}

/** Every host of every stack, apart from those whose whole record is encrypted. */
export async function recordedHosts(root: string): Promise<Recorded[]> {
  const recorded: Recorded[] = [];
  for (const stack of (await listStacks(root)).keys()) {
    const resources = await resourcesOf(root, stack);
    for (const { urn, type, outputs: { __state, pending } = {} } of resources) {
      if (!type.startsWith("hermes-fleet:") || typeof __state !== "string") continue;
      const reason = typeof pending === "string" ? pending : undefined;
      recorded.push({ ...decodeOutputs({ __state, pending: reason }), stack, urn });
    }
    // A host whose first apply failed may be known by an installer alone.
    for (const { urn, outputs: { stdin } = {} } of resources) {
      const name = commandAt(urn)?.host;
      if (!name || typeof stdin !== "string") continue;
      if (recorded.some((one) => one.stack === stack && one.inputs.host.name === name)) continue;
      recorded.push({ inputs: JSON.parse(stdin) as Job, sealed: false, stack, urn });
    }
  }
  return recorded;
}

/** All that the host may have been given, including what it has been out of reach to give back. */
export function usesRecorded({ inputs, unwithdrawn = [] }: Pick<State, "inputs" | "unwithdrawn">): Use[] {
  return [...usesIn(inputs.declared), ...unwithdrawn];
}

export async function dropFromState(root: string, { stack, urn, inputs }: Recorded): Promise<void> {
  const urns = (await resourcesOf(root, stack)).map((resource) => resource.urn);
  // Its installers go with it. The state lists a resource after those that it depends on.
  for (const one of urns.filter((one) => one === urn || commandAt(one)?.host === inputs.host.name).reverse()) {
    await succeed(root, ["state", "delete", one, "--yes", "--stack", stack]);
  }
}

async function resourcesOf(root: string, stack: string): Promise<Resource[]> {
  const exported = await succeed(root, ["stack", "export", "--stack", stack]);
  return (JSON.parse(exported) as { deployment?: { resources?: Resource[] } }).deployment?.resources ?? [];
}
