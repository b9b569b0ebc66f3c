import * as z from "zod";
import { secretRefSchema } from "../../src/secrets/reference.js";
import { duration, oneLine, seconds } from "../spec/fields.js";

const exactVersion = z.string().regex(/^\d+\.\d+\.\d+[\w.]*$/, "must be one exact version, such as 0.3.1");

const approvalsSchema = z.strictObject({
  enabled: z.boolean().default(true).describe("Ask Preloop before every tool call. `false` only routes."),
  failOpen: z.boolean().default(false).describe("Let tools run unasked while Preloop is down or answers 5xx."),
  timeout: duration
    .refine((length) => !(seconds(length) < 30 || seconds(length) > 86_400), "must be from 30s to 24h")
    .default("24h")
    .describe("The longest that a tool call waits. The account's own workflow may give up sooner."),
});

export const preloopSchema = z.strictObject({
  url: z
    .string()
    // The plugin drops any path when it asks for an approval.
    .regex(
      /^https?:\/\/([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?\/?$/,
      "must be an http or https address with no login or path, such as https://preloop.example.com",
    )
    .refine((url) => URL.canParse(url), "is not a valid address")
    .default("https://preloop.ai")
    .describe("The Preloop server, which both this machine and the host must reach."),
  token: secretRefSchema,
  model: oneLine.min(1).optional().describe("Route the model through Preloop too: the alias of one of the account's."),
  approvals: approvalsSchema.prefault({}).describe("How Hermes's own tools are gated."),
  alongsideChorus: z.boolean().default(false).describe("Accept that a command may need Chorus's approval as well."),
  namespace: z
    .string()
    .regex(/^\w[\w.-]{0,39}$/, "must be up to 40 letters, digits, ., - and _")
    .default("hermes-fleet")
    .describe("Starts the agent's ID in Preloop. Fleets that share an account and host names each need their own."),
  enrolledAs: oneLine
    .min(1)
    .optional()
    .describe("The host's name in the agent's ID. After a rename, the earlier name keeps the agent and its policies."),
  version: exactVersion.default("0.17.1").describe("The `preloop` package, whose client the plugin uses."),
  pluginVersion: exactVersion.default("0.3.1").describe("The `preloop-hermes-plugin` package."),
});

export type PreloopSpec = z.output<typeof preloopSchema>;

export const preloopShape = {
  preloop: preloopSchema
    .optional()
    .describe("Govern this agent with Preloop. `token` is an API key of the account, and never reaches the host."),
};
