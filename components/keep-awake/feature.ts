import type { Feature, Parsed } from "../spec/feature.js";
import { checkKeepAwake, keepAwake, keepAwakeShape } from "./render.js";

declare module "../spec/feature.js" {
  interface HostSpec extends Parsed<typeof keepAwakeShape> {}
}

export const keepAwakeFeature: Feature = {
  shape: keepAwakeShape,
  macOnlyKeys: ["keepDisplayAwake", "pmset"],
  checks: [checkKeepAwake],
  render: keepAwake,
};
