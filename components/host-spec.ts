import { z } from "zod";
import { accountShape, checkAccount } from "./account.js";
import { gatewaySchema } from "./gateway.js";
import { hermesSchema } from "./hermes.js";
import { settingsShape } from "./settings.js";

export { platforms } from "./account.js";

/** One host, after defaults, groups and its own entry are merged. */
export const hostSchema = z
  .strictObject({
    ...accountShape,
    canary: z.boolean().default(false).describe("Change this host first, and no other unless it ends up healthy."),
    hermes: hermesSchema,
    ...settingsShape,
    gateway: gatewaySchema.prefault({}),
  })
  .superRefine(checkAccount);

export type HostSpec = z.output<typeof hostSchema>;

/** Dotted keys that mean nothing on Linux. */
export const macOnlyKeys: string[] = [];
