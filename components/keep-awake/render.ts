import type { z } from "zod";
import type { Items } from "../../src/converge/declaration.js";
import type { Place } from "../capability.js";
import type { HostSpec } from "../host-spec.js";

export const keepAwakeShape = {};

export function checkKeepAwake(_spec: object, _context: z.RefinementCtx): void {}

export function keepAwake(_spec: HostSpec, _place: Place): Items {
  return {};
}

export const keepAwakeMacOnlyKeys: string[] = [];
