import * as z from "zod";

const envelopeSchema = z.object({
  outcome: z.string(),
  result: z.object({ version: z.string().optional() }).nullish(),
  error: z.object({ code: z.string(), message: z.string(), remedy: z.string().nullish() }).nullish(),
});

/** What a `cotal` command answered to `--json`, among whatever else it printed. */
export function envelopeIn(output: string): z.infer<typeof envelopeSchema> | undefined {
  try {
    return envelopeSchema.parse(JSON.parse(/^\{.*\}$/ms.exec(output)?.[0] ?? ""));
  } catch {
    return undefined;
  }
}
