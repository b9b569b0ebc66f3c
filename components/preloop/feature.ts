import type { Feature, Parsed } from "../spec/feature.js";
import { checkAgentIds, checkPreloop } from "./check.js";
import { preloop, routeModels } from "./render.js";
import { preloopShape } from "./schema.js";

declare module "../profiles/schema.js" {
  interface AgentSpec extends Parsed<typeof preloopShape> {}
}

export const preloopFeature: Feature = {
  agentShape: preloopShape,
  fleetCheck: checkAgentIds,
  checks: [checkPreloop],
  render: preloop,
  afterRender: routeModels,
};
