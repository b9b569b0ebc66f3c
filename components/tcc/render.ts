import type { z } from "zod";
import type { Items } from "../../src/converge/declaration.js";
import type { Place } from "../capability.js";
import type { HostSpec } from "../host-spec.js";

export const tccShape = {};

export function checkTcc(_spec: object, _context: z.RefinementCtx): void {}

export function tcc(_spec: HostSpec, _place: Place): Items {
  return {};
}

export const tccMacOnlyKeys: string[] = [];
