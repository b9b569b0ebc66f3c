import { combine } from "../spec/combine.js";
import type { Feature } from "../spec/feature.js";
import { lockedAgentsOf, managedScope } from "./render.js";

export const managedScopeFeature: Feature = {
  render: (spec, place) => combine(lockedAgentsOf(spec).map(([name, reads]) => managedScope(name, reads, place))),
};
