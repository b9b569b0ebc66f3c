import type { z } from "zod";

export function checkPreloop(_spec: object, _context: z.RefinementCtx): void {}
