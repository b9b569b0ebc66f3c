import { parseJson } from "../../../src/json.js";
import * as z from "zod";

const envelopeSchema = z.object({
  outcome: z.string(),
  result: z.object({ version: z.string().optional() }).nullish(),
  error: z.object({ code: z.string(), message: z.string(), remedy: z.string().nullish() }).nullish(),
});

/** What a `cotal` command answered to `--json`, among whatever else it printed. */
export function envelopeIn(output: string): z.infer<typeof envelopeSchema> | undefined {
  return parseJson(envelopeSchema, /^\{.*\}$/ms.exec(output)?.[0]);
}
