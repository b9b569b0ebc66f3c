import type { z } from "zod";

export function checkExtras(_spec: object, _context: z.RefinementCtx): void {}
