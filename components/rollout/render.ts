import * as z from "zod";
import type { Items } from "../../src/converge/declaration.js";
import type { HostSpec } from "../spec/feature.js";
import { duration, oneLine, seconds } from "../spec/fields.js";
import type { Refuse } from "../spec/refuse.js";
import { modelKeysIn } from "./model-keys.js";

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
      proveKeys: z
        .boolean()
        .default(true)
        .describe("On any host, a changed model key must answer one real turn for each profile, or else go back."),
    })
    .prefault({})
    .describe("How a change spreads over the hosts, and what a changed host must prove."),
};

/** What a canary has to prove before a change to it counts. The order of hosts is up to the `Fleet` component. */
export function rollout({ canary, rollout: { soak, prompt }, gateway }: HostSpec): Items {
  const soakSeconds = seconds(soak);
  if (!canary || (soakSeconds === 0 && !prompt)) return {};
  return { trial: { soakSeconds, ...(prompt && { prompt: { text: prompt, environment: gateway.environment } }) } };
}

export function checkCanary({ canary, mayBeAway }: HostSpec, refuse: Refuse): void {
  const message = "cannot be true with mayBeAway, because an unreachable canary blocks every other host";
  if (canary && mayBeAway) refuse(["canary"], message);
}

/** Declares which model keys to test. It runs after every render, because any feature may set a model's key. */
export function addKeyProof(items: Items, { parked, rollout, gateway }: HostSpec): void {
  const keys = parked || !rollout.proveKeys ? {} : modelKeysIn(items);
  if (Object.keys(keys).length > 0) items.keyProof = { keys, environment: gateway.environment };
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
