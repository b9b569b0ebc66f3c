import type { Feature, Parsed } from "../spec/feature.js";
import { checkSandboxes } from "./check.js";
import { sectionOf } from "./render.js";
import { sandboxShape } from "./schema.js";

declare module "../profiles/schema.js" {
  interface AgentSpec extends Parsed<typeof sandboxShape> {}
}

export const sandboxFeature: Feature = {
  agentShape: sandboxShape,
  checks: [checkSandboxes],
  render: (_spec, { sandboxes }) => sectionOf(sandboxes),
};
