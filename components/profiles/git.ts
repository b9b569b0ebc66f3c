// Where a plugin comes from.
import * as z from "zod";
import { findCredentials } from "../../src/secrets/credentials.js";
import { oneLine } from "../spec/fields.js";

export const gitSource = oneLine
  .regex(/^(\w+:\/\/|\/|[\w.-]+@[\w.-]+:)/, "must be a URL that git can fetch, or an absolute path on the host")
  .refine((url) => findCredentials(url).length === 0, "must not hold a credential; give git on the host its own");

export const wholeCommit = z
  .string()
  .regex(/^[0-9a-fA-F]{40}$/, "must be a whole commit: 40 hex digits")
  .toLowerCase()
  .describe("The commit to install, as 40 hex digits.");
