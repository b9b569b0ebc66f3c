import { defaultProfile } from "../../src/hermes/profile-folders.js";
import type { Feature } from "../spec/feature.js";
import { managedScope, readsOf } from "./render.js";

/** The default profile's part. Each other profile renders its own. */
export const managedScopeFeature: Feature = {
  render: (spec, place) => managedScope(defaultProfile, readsOf(defaultProfile, spec), place),
};
