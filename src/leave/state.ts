// What Pulumi's state knows of hosts. Nothing here connects to one.
import { listStacks, succeed } from "../engine/pulumi.js";
import { decodeOutputs, type State } from "../provider/codec.js";
import { usesIn, type Use } from "./uses.js";

export interface Recorded extends State {
  stack: string;
  urn: string;
}

interface Export {
  deployment?: { resources?: { urn: string; type: string; outputs?: { __state?: unknown; pending?: unknown } }[] };
}

/** Every host of every stack, apart from those whose whole record is encrypted. */
export async function recordedHosts(root: string): Promise<Recorded[]> {
  const recorded: Recorded[] = [];
  for (const stack of (await listStacks(root)).keys()) {
    const { deployment } = JSON.parse(await succeed(root, ["stack", "export", "--stack", stack])) as Export;
    for (const { urn, type, outputs: { __state, pending } = {} } of deployment?.resources ?? []) {
      if (!type.startsWith("hermes-fleet:") || typeof __state !== "string") continue;
      const reason = typeof pending === "string" ? pending : undefined;
      recorded.push({ ...decodeOutputs({ __state, pending: reason }), stack, urn });
    }
  }
  return recorded;
}

/** All that the host may have been given, including what it has been out of reach to give back. */
export function usesRecorded({ inputs, unwithdrawn = [] }: Pick<State, "inputs" | "unwithdrawn">): Use[] {
  return [...usesIn(inputs.declared), ...unwithdrawn];
}

export async function dropFromState(root: string, { stack, urn }: Recorded): Promise<void> {
  await succeed(root, ["state", "delete", urn, "--yes", "--stack", stack]);
}
