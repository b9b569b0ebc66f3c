import * as z from "zod";
import { profileNamePattern } from "../../src/hermes/profile-folders.js";
import { secretRefSchema } from "../../src/secrets/reference.js";
import { itemName, localPath } from "../profiles/schema.js";
import { hostPath, oneLine, variableName } from "../spec/fields.js";

const exactVersion = "must be an exact version, such as 0.184.0";

const meshSchema = z.strictObject({
  space: z
    .string()
    .regex(/^[A-Za-z0-9][\w-]{0,63}$/, "must be up to 64 letters, digits, - and _")
    .describe("The name of the mesh's space."),
  server: oneLine.optional().describe("The broker to join, such as `tls://mesh.example.net:4222`."),
  allowUnencryptedOverlay: z
    .boolean()
    .optional()
    .describe("Accepts a `server` without TLS in `100.64.0.0/10`, which only a tunnel such as Tailscale protects."),
  auth: z
    .strictObject({
      account: secretRefSchema.describe(
        "The mesh's `.cotal/auth/account.*.json`. It holds the signing seed: the host can then mint any identity.",
      ),
      broker: secretRefSchema.optional().describe("The mesh's `.cotal/auth/broker.json`."),
    })
    .optional()
    .describe("The files that a mesh with static auth asks for. An open mesh needs none."),
  root: hostPath
    .optional()
    .describe("In place of `server`: the root of a mesh that this account runs, or has registered by hand."),
});

const seatSchema = z.strictObject({
  persona: localPath.optional().describe("A Cotal persona file in the project: front matter, then the prompt."),
  profile: z
    .string()
    .regex(profileNamePattern, "must be the name of a profile, or default")
    .optional()
    .describe("The profile that the seat adopts, and is the gateway of. Without it, Cotal makes a throwaway one."),
  model: oneLine
    .regex(/^[^-\s]/, "must be the name of a model")
    .optional()
    .describe("A managed seat's model, unless its persona names one."),
  env: z
    .record(variableName, z.union([oneLine, secretRefSchema]))
    .default({})
    .describe("A managed seat's variables, such as its provider's key. A value is text, or a reference to a secret."),
});

export const cotalSchema = z.strictObject({
  version: z
    .string({ error: exactVersion })
    .regex(/^\d+\.\d+\.\d+(-[\dA-Za-z.-]+)?$/, exactVersion)
    .describe("The version of npm's `cotal-ai`. Every host of one mesh needs the same."),
  mesh: meshSchema.optional().describe("The mesh that this host is on."),
  seats: z
    .record(itemName.regex(/^[a-z0-9_-]{1,40}$/, "must be up to 40 lower-case letters, digits, - and _"), seatSchema)
    .default({})
    .describe("Hermes agents on the mesh, by name, each a supervised service."),
});

export type CotalSpec = z.output<typeof cotalSchema>;
export type MeshSpec = z.output<typeof meshSchema>;
export type SeatSpec = z.output<typeof seatSchema>;

export const cotalShape = {
  cotal: cotalSchema.optional().describe("Cotal's CLI, the mesh to join, and Hermes seats on it."),
};
