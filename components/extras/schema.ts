import { z } from "zod";
import { secretRefSchema } from "../../src/secrets/reference.js";
import { hostPath, oneLine } from "../fields.js";
import { itemName, localNetworkSchema, overridesShape, serviceShape } from "../service.js";

const modeInWords = 'must be three octal digits in quotes that let the owner read, such as "644"';

const fileSchema = z
  .strictObject({
    content: z.union([z.string(), secretRefSchema]).optional().describe("Its text, or a reference to a secret."),
    source: oneLine.min(1, "must name a file").optional().describe("A file of the project to copy, of up to 4 MB."),
    mode: z
      .string({ error: modeInWords })
      .regex(/^0?[4-7][0-7]{2}$/, modeInWords)
      .optional()
      .describe('As `chmod` takes it, in quotes. By default "600", or "700" if `source` is executable.'),
  })
  .refine(
    ({ content, source }) => (content === undefined) !== (source === undefined),
    "needs exactly one of content and source; set an inherited one to null",
  );

export const filesSchema = z.record(hostPath, fileSchema).describe("Your own files, by their path on the host.");
export type FilesSpec = z.output<typeof filesSchema>;

const serviceSchema = z
  .strictObject({
    ...serviceShape,
    watches: z
      .array(hostPath)
      .default([])
      .describe("It restarts when an apply changes one of these: any of `files`, or Hermes's `.env` or `config.yaml`."),
    localNetwork: localNetworkSchema,
    ...overridesShape,
  })
  .omit({ name: true });

export const extrasShape = {
  services: z
    .record(itemName, serviceSchema)
    .optional()
    .describe("Your own services and timers, by name. Each becomes a systemd unit or a launchd job."),
  files: filesSchema.optional(),
};

export type ExtrasSpec = z.output<z.ZodObject<typeof extrasShape>>;
