import type { z } from "zod";

export function checkLocalModel(_spec: object, _context: z.RefinementCtx): void {}
