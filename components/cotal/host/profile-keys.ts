import type { OwnedKeys } from "../../../src/converge/index.js";
import { memberKey } from "../../../src/formats/members.js";

/** What the `config.yaml` of an adopted profile needs. */
export const seatKeys: OwnedKeys = {
  [memberKey("plugins.enabled", "cotal")]: true,
  [memberKey("plugins.disabled", "cotal")]: false,
  "gateway.platforms.cotal.enabled": true,
  // Otherwise Hermes rewrites the file, without its comments, at the first message.
  "onboarding.seen.profile_build_offered": true,
  "onboarding.seen.busy_input_prompt": true,
  "onboarding.seen.tool_progress_prompt": true,
};
