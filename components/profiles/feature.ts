import type { Feature } from "../spec/feature.js";
import { checkProfiles } from "./check.js";
import { profiles } from "./render.js";
import { profilesShape, type AgentSpec, type ProfileSpec } from "./schema.js";

declare module "../spec/feature.js" {
  interface HostSpec extends AgentSpec {
    profiles: Record<string, ProfileSpec>;
  }
}

export const profilesFeature: Feature = { shape: profilesShape, checks: [checkProfiles], render: profiles };
