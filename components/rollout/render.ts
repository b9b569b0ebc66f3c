import * as z from "zod";
import type { Items } from "../../src/converge/declaration.js";
import { environmentOf } from "../gateway/render.js";
import type { HostSpec, Place } from "../spec/feature.js";
import { duration, oneLine, seconds } from "../spec/fields.js";
import type { Refuse } from "../spec/refuse.js";

export const proveKeys = z
  .boolean()
  .default(true)
  .describe(
    "After a first apply, or a new release, model, address, key or layout, each affected profile must answer one real turn and start its MCP servers, or else go back.",
  );

export const rolloutShape = {
  canary: z.boolean().default(false).describe("Change this host first, and no other unless it ends up healthy."),
  rollout: z
    .strictObject({
      waveSize: z
        .int()
        .min(1)
        .optional()
        .describe("After the canaries, change at most this many hosts of a stack at a time. By default, all."),
      soak: duration.default("0s").describe("How long a changed canary must keep serving, or else go back."),
      prompt: oneLine
        .regex(/\S/, "must not be blank")
        .optional()
        .describe("A message that a changed canary must answer, through its real model, or else go back."),
      proveKeys,
    })
    .prefault({})
    .describe("How a change spreads over the hosts, and what a changed host must prove."),
};

/** What a host has to prove before a change to it counts. The order of hosts is up to the `Fleet` component. */
export function rollout(spec: HostSpec, place: Place): Items {
  const { soak, prompt } = spec.rollout;
  const soakSeconds = seconds(soak);
  const hasTrial = spec.canary && (soakSeconds > 0 || prompt);
  return {
    ...proofItems(spec, place),
    ...(hasTrial && { trial: { soakSeconds, ...(prompt && { prompt: { text: prompt } }) } }),
  };
}

type ProofSpec = Pick<HostSpec, "gateway"> & { parked?: boolean; rollout: { proveKeys: boolean } };

export function proofItems({ parked, gateway, rollout }: ProofSpec, place: Place): Items {
  if (parked) return {};
  return { hermesEnvironment: environmentOf(gateway, place), ...(rollout.proveKeys && { proof: { proveKeys: true } }) };
}

export function checkCanary({ canary, mayBeAway }: HostSpec, refuse: Refuse): void {
  const message = "cannot be true with mayBeAway, because an unreachable canary blocks every other host";
  if (canary && mayBeAway) refuse(["canary"], message);
}

/** Splits hosts, in order, into waves. No wave is larger than any of its hosts allows. */
export function inWaves<Host extends { waveSize?: number }>(hosts: Host[]): Host[][] {
  const waves: Host[][] = [];
  let limit = 0;
  for (const host of hosts) {
    const { waveSize = Infinity } = host;
    const open = waves.at(-1);
    limit = Math.min(limit, waveSize);
    if (open && open.length < limit) {
      open.push(host);
    } else {
      waves.push([host]);
      limit = waveSize;
    }
  }
  return waves;
}
