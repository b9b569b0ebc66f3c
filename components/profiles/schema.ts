import * as z from "zod";
import { parseJobSchedule } from "../../src/hermes/job-schedule.js";
import { profileNamePattern } from "../../src/hermes/profile-folders.js";
import { secretRefSchema } from "../../src/secrets/reference.js";
import { settingsShape } from "../settings/schema.js";
import type { Parsed } from "../spec/feature.js";
import { hostPath, oneLine, variableName } from "../spec/fields.js";
import { varsSchema } from "../spec/vars.js";
import { pluginSchema } from "./plugin-schema.js";

/** The inventory's loader treats values under these keys specially at any depth, so they cannot be names. */
const inventoryWords = ["config", "env", "environment", "headers", "secret"];
const hermesWords = ["default", "hermes", "root", "sudo", "test", "tmp"];

export const itemName = z
  .string()
  .regex(/^[A-Za-z0-9][\w-]{0,63}$/, "must be up to 64 letters, digits, - and _")
  .refine((name) => !inventoryWords.includes(name) && !(name in {}), "is a reserved name; choose another");

export const profileName = z
  .string()
  .regex(profileNamePattern, "must be up to 64 lower-case letters, digits, - and _")
  .refine((name) => name !== "default", "is reserved: the host's own keys describe the default profile")
  .refine(
    (name) => name === "default" || !([...inventoryWords, ...hermesWords].includes(name) || name in {}),
    "is a reserved name; choose another",
  );

export const localPath = z
  .string()
  .regex(/^\P{Cc}{1,500}$/u, "must be the path of something in the project, not its text");
const textOrSecret = z.union([z.string(), secretRefSchema]);

const mcpServerSchema = z
  .looseObject({
    command: oneLine.optional().describe("A program on the host that speaks MCP on its standard input."),
    args: z.array(z.string()).optional().describe("The arguments of `command`."),
    env: z
      .record(variableName, textOrSecret)
      .optional()
      .describe("Variables for `command`: text, or references to secrets."),
    url: textOrSecret.optional().describe("The address of a remote server."),
    headers: z.record(z.string(), textOrSecret).optional().describe("HTTP headers to send to `url`."),
  })
  .refine(({ command, url }) => (command === undefined) !== (url === undefined), "needs either command or url");

const jobSchema = z
  .strictObject({
    schedule: z
      .string()
      .refine(
        parseJobSchedule,
        'must recur: five cron fields in numbers, such as "0 9 * * 1-5", or such as "every 30m"',
      )
      .describe("Five cron fields, or `every` with a number of `m`, `h` or `d`."),
    prompt: z
      .string()
      .trim()
      .min(1)
      .max(500, "is too long for the inventory; use promptFile")
      .optional()
      .describe("What the agent is asked, in up to 500 characters."),
    promptFile: localPath.optional().describe("A file in the project that holds the prompt."),
    script: localPath
      .optional()
      .describe("A `.sh`, `.bash` or `.py` file in the project. Its output feeds the prompt, or else is the result."),
    enabled: z.boolean().optional().describe("`false` pauses the job, and keeps its history."),
    deliver: oneLine.optional().describe("Where the result goes, such as `telegram:CHAT`. By default it stays local."),
    skills: z.array(oneLine).optional().describe("Skills to load first."),
    model: oneLine.optional().describe("The model for this job, in place of the agent's own."),
    provider: oneLine.optional().describe("The model provider for this job, in place of the agent's own."),
    workdir: hostPath.optional().describe("The folder on the host that the job runs in."),
  })
  .superRefine((job, context) => {
    const refuse = (message: string, ...path: string[]): void => context.addIssue({ code: "custom", path, message });
    const prompts = [job.prompt, job.promptFile].filter((one) => one !== undefined);
    if (prompts.length > 1) refuse("needs either prompt or promptFile, and not both");
    if (prompts.length > 0) return;
    if (job.script === undefined) return refuse("needs a prompt, a promptFile or a script");
    for (const key of (["skills", "model", "provider"] as const).filter((one) => job[one] !== undefined)) {
      refuse("has no effect, since a script with no prompt runs without the agent; add a prompt, or remove it", key);
    }
  });

const seed = z.strictObject({
  seed: localPath.describe("Written once, where the agent has none, and from then on the agent's own."),
});
export type Source = string | z.output<typeof seed>;

export const pathOf = (source: Source): string => (typeof source === "string" ? source : source.seed);

/** What makes an agent, beside its settings. On a host, these keys describe the default profile. */
const agentShape = {
  vars: varsSchema,
  persona: z.union([localPath, seed]).optional().describe("A file in the project, which becomes `SOUL.md`."),
  skills: z
    .union([localPath, seed, z.array(z.union([localPath, seed]))])
    .optional()
    .describe("Folders in the project, each one skill or several, which are copied into `skills/`."),
  mcpServers: z.record(itemName, mcpServerSchema).optional().describe("Entries of `mcp_servers` in `config.yaml`."),
  plugins: z.record(itemName, pluginSchema).optional().describe("Plugins to install at a commit, and enable."),
  jobs: z.record(itemName, jobSchema).optional().describe("Scheduled jobs. Those made on the host are left alone."),
};

/** A feature adds its keys for an agent with `declare module`. */
export interface AgentSpec extends Parsed<typeof agentShape & typeof settingsShape> {}

export const profileSchema = z.strictObject({
  ...settingsShape,
  ...agentShape,
  inheritEnv: z.array(variableName).default([]).describe("Keys of the host's `env` that this profile gets too."),
  standalone: z.boolean().default(false).describe("Give it a gateway of its own, in place of sharing the host's."),
  parked: z.boolean().default(false).describe("Take its bots and jobs offline, and keep its data."),
  // The schema accepts this key only so that `checkCotal` can explain why it is refused.
  cotal: z.unknown().optional().describe("Refused here. A seat in the host's `cotal.seats` names its `profile`."),
});

export type ProfileSpec = AgentSpec & z.output<typeof profileSchema>;

export function profilesShape(ofFeatures: z.ZodRawShape): z.ZodRawShape {
  const profile = profileSchema.extend(ofFeatures);
  const profiles = z.record(profileName, profile).default({}).describe("Further agents on this host, by name.");
  return { ...agentShape, ...ofFeatures, profiles };
}
