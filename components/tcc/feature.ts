import type { Feature, Parsed } from "../spec/feature.js";
import { checkTcc, tcc, tccShape } from "./render.js";

declare module "../spec/feature.js" {
  interface HostSpec extends Parsed<typeof tccShape> {}
}

export const tccFeature: Feature = {
  shape: tccShape,
  macOnlyKeys: Object.keys(tccShape),
  checks: [checkTcc],
  render: tcc,
};
