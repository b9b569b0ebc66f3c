import * as z from "zod";
import type { Machine } from "../../src/converge/declaration.js";
import { destinationProblem, userOf } from "../../src/ssh/destination.js";
import { bareShape } from "./authorized-keys.js";
import { expand, hostPath } from "./fields.js";

export const platforms = ["darwin-arm64", "darwin-x64", "linux-x64", "linux-arm64"] as const;

const destination = z.string().superRefine((ssh, context) => {
  const message = destinationProblem(ssh);
  if (message) context.addIssue({ code: "custom", message });
});

/** The keys that say which account on which machine is meant. */
export const accountShape = {
  ssh: destination.describe("Anything that `ssh` accepts, aliases included, or `local` for this machine."),
  user: z
    .string()
    .regex(/^\w[\w.@-]*$/, "must be an account name")
    .optional()
    .describe("The account that runs the agent. Needed unless `ssh` names it as `user@`."),
  admin: destination.optional().describe("A login with passwordless sudo, for the few steps that need root."),
  ...bareShape,
  platform: z.enum(platforms).describe("Checked against the host before any change."),
  home: hostPath
    .refine((path) => !path.startsWith("~"), "must be an absolute path")
    .optional()
    .describe("The account's home folder, when it is not /home/USER or /Users/USER."),
};

export type Account = z.infer<z.ZodObject<typeof accountShape>>;

export function checkAccount({ ssh, user }: Account, context: z.RefinementCtx): void {
  const named = userOf(ssh);
  if (!named && !user) {
    context.addIssue({ code: "custom", path: ["user"], message: "is needed, because ssh does not name one as user@" });
  } else if (named && user && named !== user) {
    context.addIssue({ code: "custom", path: ["user"], message: `is ${user}, but ssh logs in as ${named}` });
  }
}

export function machineOf(account: Account): Machine {
  const user = userOf(account.ssh) ?? account.user ?? "";
  const usualHome = account.platform.startsWith("darwin") ? `/Users/${user}` : `/home/${user}`;
  return {
    platform: account.platform,
    user,
    home: expand(account.home ?? (user === "root" ? "/root" : usualHome), ""),
  };
}
