import { backupsFeature } from "./backups/feature.js";
import { chorusFeature } from "./chorus/feature.js";
import { cotalFeature } from "./cotal/feature.js";
import { extrasFeature } from "./extras/feature.js";
import { gatewayFeature } from "./gateway/feature.js";
import { hermesFeature } from "./hermes/feature.js";
import { keepAwakeFeature } from "./keep-awake/feature.js";
import { localModelFeature } from "./local-model/feature.js";
import { preloopFeature } from "./preloop/feature.js";
import { profilesFeature } from "./profiles/feature.js";
import { rolloutFeature } from "./rollout/feature.js";
import { sandboxFeature } from "./sandbox/feature.js";
import { settingsFeature } from "./settings/feature.js";
import type { Feature } from "./spec/feature.js";
import { tccFeature } from "./tcc/feature.js";

/** All that an operator can declare, in the order in which it is checked and rendered. */
export const features: Feature[] = [
  hermesFeature,
  settingsFeature,
  gatewayFeature,
  profilesFeature,
  sandboxFeature,
  preloopFeature,
  chorusFeature,
  cotalFeature,
  localModelFeature,
  extrasFeature,
  backupsFeature,
  keepAwakeFeature,
  tccFeature,
  rolloutFeature,
];
