import * as z from "zod";
import { features } from "./features.js";
import { accountShape, checkAccount } from "./spec/account.js";
import type { HostSpec } from "./spec/feature.js";
import { runChecks } from "./spec/refuse.js";

const agentShape = Object.fromEntries(features.flatMap(({ agentShape = {} }) => Object.entries(agentShape)));
const featureKeys = features.flatMap(({ shape = {} }) =>
  Object.entries(typeof shape === "function" ? shape(agentShape) : shape),
);

/** A host that can be reached and rendered, though it may not be fit to apply. */
export const hostShapeSchema = z
  .strictObject({
    ...accountShape,
    mayBeAway: z
      .boolean()
      .default(false)
      .describe("A laptop: list it as away when it does not answer, and fail no run."),
    parked: z.boolean().default(false).describe("Turn every service off, and keep the data."),
    adopt: z
      .boolean()
      .default(false)
      .describe(
        "Take the host over: from another fleet, or from a gateway that is not ours, which is backed up and retired.",
      ),
    ...Object.fromEntries(featureKeys),
  })
  .superRefine(runChecks(checkAccount)) as unknown as z.ZodObject<{
  [Key in keyof HostSpec]-?: z.ZodType<HostSpec[Key]>;
}> &
  z.ZodType<HostSpec>;

export const hostSchema = hostShapeSchema.superRefine(
  runChecks<HostSpec>(...features.flatMap(({ checks = [] }) => checks)),
);

export const macOnlyKeys: string[] = features.flatMap(({ macOnlyKeys = [] }) => macOnlyKeys);
