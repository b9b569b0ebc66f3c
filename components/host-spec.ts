import * as z from "zod";
import { backupsShape, checkBackups } from "./backups/render.js";
import { checkChorus } from "./chorus/check.js";
import { checkCotal } from "./cotal/check.js";
import { cotalShape } from "./cotal/schema.js";
import { checkExtras } from "./extras/check.js";
import { extrasShape } from "./extras/schema.js";
import { gatewaySchema } from "./gateway/render.js";
import { checkDocker } from "./hermes/docker-check.js";
import { checkHome } from "./hermes/home-check.js";
import { hermesSchema } from "./hermes/render.js";
import { checkKeepAwake, keepAwakeMacOnlyKeys, keepAwakeShape } from "./keep-awake/render.js";
import { checkLocalModel } from "./local-model/check.js";
import { localModelShape } from "./local-model/schema.js";
import { checkPreloop } from "./preloop/check.js";
import { checkProfiles, profilesShape } from "./profiles/render.js";
import { rolloutShape } from "./rollout/render.js";
import { checkDomain, domainSchema } from "./service/render.js";
import { checkSettings, settingsShape } from "./settings/render.js";
import { accountShape, checkAccount } from "./spec/account.js";
import { checkTcc, tccMacOnlyKeys, tccShape } from "./tcc/render.js";

export { platforms } from "./spec/account.js";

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
    hermes: hermesSchema.describe("The release of Hermes, how it is installed, and where its data lives."),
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
