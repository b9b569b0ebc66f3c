import type { z } from "zod";

export function checkChorus(_spec: object, _context: z.RefinementCtx): void {}
