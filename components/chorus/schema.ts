import * as z from "zod";
import { secretRefSchema } from "../../src/secrets/reference.js";
import { gitSource, wholeCommit } from "../profiles/plugin-schema.js";
import { hostPath } from "../spec/fields.js";

export const chorusPlugins = ["chorus", "chorus-mcp"];

const serverUrl = z
  .string()
  .regex(
    /^https?:\/\/([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(\/[\w.~%/-]*)?$/,
    "must be an http or https address with no login or query, such as https://chorus.example.com",
  )
  .refine((url) => !/\/api\/mcp\/*$/.test(url), "must be the server's own address; leave out /api/mcp");

export const chorusSchema = z.strictObject({
  url: serverUrl.describe("The Chorus server, as the host reaches it."),
  key: secretRefSchema,
  workdir: hostPath.describe("The repository that this agent works in, which becomes `terminal.cwd`. It must exist."),
  version: z
    .string()
    .regex(/^\d+\.\d+\.\d+(-\w+(\.\w+)*)?$/, "must be one exact version, with no v, such as 0.22.2")
    .describe("The release of Chorus whose tag both plugins are installed from."),
  commit: wholeCommit.optional().describe("The tag is refused unless it names this commit."),
  git: gitSource.optional().describe("A mirror of Chorus's repository."),
  approvals: z
    .boolean()
    .default(true)
    .describe("Ask the agent's owner in Chorus before a dangerous command. `false` leaves approvals as they are."),
});

export type ChorusSpec = z.output<typeof chorusSchema>;

/** The server's URL without trailing slashes. */
export const baseOf = ({ url }: ChorusSpec): string => url.replace(/\/+$/, "");

export const chorusShape = {
  chorus: chorusSchema.optional().describe("Take work from Chorus, as the agent whose `key` this is."),
};
