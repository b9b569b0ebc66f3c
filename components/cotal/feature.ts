import type { Feature, Parsed } from "../spec/feature.js";
import { checkCotal } from "./check.js";
import { cotalAcrossHosts } from "./fleet-checks.js";
import { cotal } from "./render.js";
import { cotalShape } from "./schema.js";

declare module "../spec/feature.js" {
  interface HostSpec extends Parsed<typeof cotalShape> {}
}

export const cotalFeature: Feature = {
  shape: cotalShape,
  checks: [checkCotal],
  fleetCheck: cotalAcrossHosts,
  render: cotal,
};
