import * as z from "zod";
import { isMap } from "../json.js";

export type SecretSource = { env: string } | { file: string } | { command: string | string[] } | { pulumi: string };

/** Says where to fetch a secret. The inventory and Pulumi's state have this instead of the value. */
export interface SecretRef {
  secret: SecretSource;
}

const ONE_SOURCE = "a secret needs exactly one of env, file, command or pulumi, as in { secret: { env: NAME } }";
const REFERENCE = "must be a reference to a secret, such as { secret: { env: NAME } }";
const VARIABLE = "env takes the name of an environment variable, without a $ and not its value";
const COMMAND = "command takes a line for /bin/sh, or a list of a program and its arguments";

function nonEmptyString(error: string): z.ZodString {
  return z.string({ error }).regex(/^[^\0]+$/, { error });
}

const sourceSchema = z
  .strictObject(
    {
      env: z
        .string({ error: VARIABLE })
        .regex(/^[A-Za-z_]\w*$/, { error: VARIABLE })
        .describe("An environment variable on the machine that runs hermes-fleet."),
      file: nonEmptyString("file takes a path").describe(
        "A file on the machine that runs hermes-fleet, relative to the project or to ~/. A final newline is dropped.",
      ),
      command: z
        .union([nonEmptyString(COMMAND), z.tuple([nonEmptyString(COMMAND)], z.string())], { error: COMMAND })
        .describe("A command that prints the secret: a line for /bin/sh, or a program and its arguments."),
      pulumi: nonEmptyString("pulumi takes the name of a key in the stack's config").describe(
        "A key in the stack's Pulumi config, set with `pulumi config set --secret`.",
      ),
    },
    { error: (issue) => (issue.code === "invalid_type" ? ONE_SOURCE : undefined) },
  )
  .partial()
  .refine((source) => Object.values(source).filter((value) => value !== undefined).length === 1, {
    error: ONE_SOURCE,
    when: ({ issues }) => issues.length === 0,
  })
  .describe("Where the value comes from: exactly one of env, file, command and pulumi.");

export const secretRefSchema = z
  .strictObject({ secret: sourceSchema }, { error: (issue) => (issue.code === "invalid_type" ? REFERENCE : undefined) })
  .describe("A value that is fetched when needed, and kept out of the inventory and state.") as z.ZodType<
  SecretRef,
  SecretRef
>;

export function isSecretRef(value: unknown): value is SecretRef {
  return isMap(value) && isMap(value.secret) && secretRefSchema.safeParse(value).success;
}

export function describeSource(source: SecretSource): string {
  if ("env" in source) return `environment variable ${source.env}`;
  if ("file" in source) return `file ${source.file}`;
  if ("pulumi" in source) return `Pulumi config key ${source.pulumi}`;
  return `command \`${[source.command].flat().join(" ")}\``;
}
