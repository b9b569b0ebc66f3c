import type { Feature, Parsed } from "../spec/feature.js";
import { checkCanary, rollout, rolloutShape } from "./render.js";

declare module "../spec/feature.js" {
  interface HostSpec extends Parsed<typeof rolloutShape> {}
}

export const rolloutFeature: Feature = {
  shape: rolloutShape,
  checks: [checkCanary],
  render: rollout,
};
