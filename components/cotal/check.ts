import type { z } from "zod";

export function checkCotal(_spec: object, _context: z.RefinementCtx): void {}
