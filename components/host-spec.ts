import * as z from "zod";
import { accountShape, checkAccount } from "./account.js";
import { backupsShape, checkBackups } from "./backup/render.js";
import { gatewaySchema } from "./gateway.js";
import { hermesSchema } from "./hermes.js";
import { checkKeepAwake, keepAwakeMacOnlyKeys, keepAwakeShape } from "./keep-awake/render.js";
import { checkProfiles, profilesShape } from "./profile/render.js";
import { checkPreloop } from "./preloop/check.js";
import { checkChorus } from "./chorus/check.js";
import { checkCotal } from "./cotal/check.js";
import { cotalShape } from "./cotal/schema.js";
import { checkDocker } from "./docker/check.js";
import { checkLocalModel } from "./local-model/check.js";
import { localModelShape } from "./local-model/schema.js";
import { checkExtras } from "./extras/check.js";
import { extrasShape } from "./extras/schema.js";
import { checkHome } from "./hermes-home.js";
import { rolloutShape } from "./rollout.js";
import { checkDomain, domainSchema } from "./service.js";
import { checkSettings, settingsShape } from "./settings.js";
import { checkTcc, tccMacOnlyKeys, tccShape } from "./tcc/render.js";

export { platforms } from "./account.js";

/** A host that can be reached and rendered, though it may not be fit to apply. */
export const hostShapeSchema = z
  .strictObject({
    ...accountShape,
    canary: z.boolean().default(false).describe("Change this host first, and no other unless it ends up healthy."),
    mayBeAway: z
      .boolean()
      .default(false)
      .describe("A laptop: list it as away when it does not answer, and fail no run."),
    ...rolloutShape,
    hermes: hermesSchema,
    ...settingsShape,
    gateway: gatewaySchema.prefault({}),
    domain: domainSchema,
    parked: z.boolean().default(false).describe("Turn every service off, and keep the data."),
    adopt: z
      .boolean()
      .default(false)
      .describe(
        "Take the host over: from another fleet, or from a gateway that is not ours, which is backed up and retired.",
      ),
    ...profilesShape,
    ...cotalShape,
    ...localModelShape,
    ...extrasShape,
    ...backupsShape,
    ...keepAwakeShape,
    ...tccShape,
  })
  .superRefine(checkAccount);

/** One host, after defaults, groups and its own entry are merged. */
export const hostSchema = hostShapeSchema.superRefine((spec, context) => {
  for (const check of [
    checkHome,
    checkDomain,
    checkSettings,
    checkProfiles,
    checkPreloop,
    checkChorus,
    checkCotal,
    checkDocker,
    checkLocalModel,
    checkExtras,
    checkBackups,
    checkKeepAwake,
    checkTcc,
  ])
    check(spec, context);
  if (spec.canary && spec.mayBeAway) {
    const message = "cannot be true with mayBeAway, because an absent canary holds every other host back";
    context.addIssue({ code: "custom", path: ["canary"], message });
  }
});

export type HostSpec = z.output<typeof hostSchema>;

/** Dotted keys that mean nothing on Linux. */
export const macOnlyKeys: string[] = ["domain", "gateway.launchd", ...keepAwakeMacOnlyKeys, ...tccMacOnlyKeys];
