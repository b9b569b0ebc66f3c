import type { Feature, Parsed } from "../spec/feature.js";
import { checkChorus } from "./check.js";
import { chorus } from "./render.js";
import { chorusShape } from "./schema.js";

declare module "../profiles/schema.js" {
  interface AgentSpec extends Parsed<typeof chorusShape> {}
}

export const chorusFeature: Feature = { agentShape: chorusShape, checks: [checkChorus], render: chorus };
