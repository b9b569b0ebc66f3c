import * as z from "zod";
import { onMac, type Declaration, type Machine, type Target } from "../../src/converge/declaration.js";
import { destinationProblem, userOf } from "../../src/ssh/destination.js";
import { expand, hostPath, oneLine } from "./fields.js";
import type { Refuse } from "./refuse.js";

export const platforms = ["darwin-arm64", "darwin-x64", "linux-x64", "linux-arm64"] as const;

const destination = z.string().superRefine((ssh, context) => {
  const message = destinationProblem(ssh);
  if (message) context.addIssue({ code: "custom", message });
});

const publicKey = oneLine.regex(
  /(^| )(ssh|ecdsa|sk)-[\w@.-]+ AAAA[\w+/]+=*( |$)/,
  "must be a public key, as a line of authorized_keys: ssh-ed25519 AAAA...",
);

/** The keys that say which account on which machine is meant. */
export const accountShape = {
  ssh: destination.describe("Anything that `ssh` accepts, aliases included, or `local` for this machine."),
  user: z
    .string()
    .regex(/^\w[\w.@-]*$/, "must be an account name")
    .optional()
    .describe("The account that runs the agent. Needed unless `ssh` names it as `user@`."),
  admin: destination.optional().describe("A login with passwordless sudo, for the few steps that need root."),
  authorizedKeys: z
    .array(publicKey)
    .min(1, "must list at least one key")
    .optional()
    .describe("Keys that `admin` gives the account when its login is refused. By default, the admin's own."),
  platform: z.enum(platforms).describe("Checked against the host before any change."),
  home: hostPath
    .refine((path) => !path.startsWith("~"), "must be an absolute path")
    .optional()
    .describe("The account's home folder, when it is not /home/USER or /Users/USER."),
};

/** The `platform` of a resource that only a Mac can have. */
export const macPlatform = z.enum(["darwin-arm64", "darwin-x64"]).describe(accountShape.platform.description!);

export type Account = z.infer<z.ZodObject<typeof accountShape>>;

export function checkAccount({ ssh, user }: Account, refuse: Refuse): void {
  const named = userOf(ssh);
  if (!named && !user) refuse(["user"], "is needed, because ssh does not name one as user@");
  if (named && user && named !== user) refuse(["user"], `is ${user}, but ssh logs in as ${named}`);
}

export const needsAdmin = "needs root; set admin to a login that has passwordless sudo";

export function machineOf(account: Account): Machine {
  const user = userOf(account.ssh) ?? account.user ?? "";
  const usualHome = onMac(account) ? `/Users/${user}` : `/home/${user}`;
  return {
    platform: account.platform,
    user,
    home: expand(account.home ?? (user === "root" ? "/root" : usualHome), ""),
  };
}

export function targetOf(
  name: string,
  account: Account & { mayBeAway?: boolean; adopt?: boolean },
  declaration: Declaration,
  sshConfig?: string,
): Target {
  const { ssh, admin, authorizedKeys, mayBeAway, adopt } = account;
  const login = { ssh, admin, authorizedKeys, sshConfig, ...(mayBeAway && { mayBeAway }) };
  return { name, login, ...(adopt && { adopt }), ...declaration };
}
