import type { Feature, Parsed } from "../spec/feature.js";
import { absentShape, audit, checkAbsent, exclusiveShape } from "./render.js";

declare module "../spec/feature.js" {
  interface HostSpec extends Parsed<typeof exclusiveShape> {}
}

export const auditFeature: Feature = {
  shape: exclusiveShape,
  agentShape: absentShape,
  checks: [checkAbsent],
  render: audit,
};
