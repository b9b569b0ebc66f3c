import type { Feature, Parsed } from "../spec/feature.js";
import { checkExtras } from "./check.js";
import { extras } from "./render.js";
import { extrasShape } from "./schema.js";

declare module "../spec/feature.js" {
  interface HostSpec extends Parsed<typeof extrasShape> {}
}

export const extrasFeature: Feature = { shape: extrasShape, checks: [checkExtras], render: extras };
