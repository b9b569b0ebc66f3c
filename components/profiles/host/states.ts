import * as z from "zod";

const stateSchema = z.enum(["multiplexed", "standalone", "parked"]);
export type ProfileState = z.infer<typeof stateSchema>;

export const foldersSchema = z.object({
  hermesHome: z.string(),
  states: z.record(z.string(), stateSchema),
  /** How long a restart of our job runner waits for running jobs. Set only if the host has that service. */
  jobsDrainSeconds: z.number().optional(),
  /** The release skips a profile that its own commands have marked as stopped or deleted. */
  readsMarkers: z.literal(true).optional(),
});
export type Folders = z.infer<typeof foldersSchema>;
