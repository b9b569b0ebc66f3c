import * as z from "zod";
import { secretRefSchema } from "../../src/secrets/reference.js";
import { itemName, localNetworkSchema, overridesShape, serviceShape } from "../service/render.js";
import { duration, hostPath, oneLine, variableName } from "../spec/fields.js";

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

const script = z.union([
  z.string().regex(/^\s*[^\s\0][^\0]*$/, "must be a script for /bin/sh"),
  z.strictObject({
    source: oneLine.min(1, "must name a file").describe("A file of the project that holds the script."),
  }),
]);

export const installerShape = {
  create: script.describe("Installs it, and repairs it, so it must be safe to run again. `/bin/sh -e` reads it."),
  update: script.optional().describe("Runs when `create`, `update`, `env` or `triggers` change. By default, `create`."),
  delete: script.optional().describe("Runs when the installer is no longer declared."),
  check: script.optional().describe("Changes nothing, and exits 0 if all is well. It has 15 seconds, and no secrets."),
  triggers: z
    .array(z.union([z.string(), z.number(), z.boolean()]))
    .default([])
    .describe("Values whose change runs `update`."),
  env: z
    .record(variableName, z.union([z.string().regex(/^[^\0]*$/, "must not hold NUL"), secretRefSchema]))
    .default({})
    .describe("Variables for the scripts. A value is text, or a reference to a secret."),
  asRoot: z.boolean().default(false).describe("Runs every script but `check` as root, through `admin`."),
  timeout: duration
    .refine((length) => Number.parseInt(length, 10) > 0, "must be more than nothing")
    .default("10m")
    .describe("How long a script may run before it is stopped."),
};
export type InstallerSpec = z.output<z.ZodObject<typeof installerShape>>;

export const scriptNames = ["create", "update", "delete", "check"] as const;

const installerSchema = z.strictObject({
  ...installerShape,
  when: z.enum(["before", "after"]).default("after").describe("Whether it runs before Hermes is applied, or after."),
});

export const extrasShape = {
  services: z
    .record(itemName, serviceSchema)
    .optional()
    .describe("Your own services and timers, by name. Each becomes a systemd unit or a launchd job."),
  files: filesSchema.optional(),
  installers: z
    .record(itemName, installerSchema)
    .optional()
    .describe("Your own scripts that install things, by name. They need the package `@pulumi/command`."),
};

export type ExtrasSpec = z.output<z.ZodObject<typeof extrasShape>>;
