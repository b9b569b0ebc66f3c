import type { z } from "zod";
import type { Items } from "../../src/converge/declaration.js";
import type { Place } from "../capability.js";
import type { HostSpec } from "../host-spec.js";

export const profilesShape = {};

export function checkProfiles(_spec: object, _context: z.RefinementCtx): void {}

export function profiles(_spec: HostSpec, _place: Place): Items {
  return {};
}
