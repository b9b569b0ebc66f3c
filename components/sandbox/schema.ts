import * as z from "zod";
import { hostPath } from "../spec/fields.js";

const paths = z
  .array(hostPath.refine((path) => !path.split("/").includes("*"), "must name one file or folder, not a pattern"))
  .max(100)
  .default([]);

const destination = z
  .string()
  .regex(
    /^(?=.{1,260}$)[A-Za-z0-9][\w-]*(\.[\w-]+)*(:[1-9]\d{0,4})?$/,
    "must be one host's name or IPv4 address, with a port if wanted, as in example.com:8443; no URL, range or *",
  )
  .refine((host) => !(Number(host.split(":")[1]) > 65_535), "must have a port from 1 to 65535");

const strictSchema = z.strictObject({
  write: paths.describe("Files and folders that the agent may write, beside its own home."),
  read: paths.describe("Credential stores, or other agents' folders, that the agent may read all the same."),
  network: z
    .array(destination)
    .max(100)
    .optional()
    .describe(
      "The only hosts that the agent reaches, beside its model, channels and MCP servers. With no port, 443 and 80.",
    ),
});

export const sandboxSchema = z
  .union([z.enum(["guarded", "off"]), strictSchema], {
    error: "must be guarded, off, or a map with write, read and network",
  })
  .optional()
  .describe(
    "What the operating system keeps the agent from. By default `guarded` on Linux, and `off` on a Mac. A standalone profile follows its host.",
  );

export type SandboxSpec = z.output<typeof sandboxSchema>;

export const sandboxShape = { sandbox: sandboxSchema };
