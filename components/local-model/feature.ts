import type { Feature, Parsed } from "../spec/feature.js";
import { checkLocalModel } from "./check.js";
import { withLocalModel } from "./point-hermes.js";
import { localModel } from "./render.js";
import { localModelShape } from "./schema.js";

declare module "../spec/feature.js" {
  interface HostSpec extends Parsed<typeof localModelShape> {}
}

export const localModelFeature: Feature = {
  shape: localModelShape,
  checks: [checkLocalModel],
  beforeRender: withLocalModel,
  render: localModel,
};
