import * as z from "zod";

const stateSchema = z.enum(["multiplexed", "standalone", "parked"]);
export type ProfileState = z.infer<typeof stateSchema>;

export const foldersSchema = z.object({
  hermesHome: z.string(),
  states: z.record(z.string(), stateSchema),
  /** Set while a service of ours runs the multiplexed profiles' jobs: how long its restart waits for those in flight. */
  jobsDrainSeconds: z.number().optional(),
  /** The release skips a profile that its own commands have marked as stopped or deleted. */
  readsMarkers: z.literal(true).optional(),
});
export type Folders = z.infer<typeof foldersSchema>;
