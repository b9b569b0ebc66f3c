import * as z from "zod";
import { oneLine } from "./fields.js";

const publicKey = oneLine.regex(
  /(^| )(ssh|ecdsa|sk)-[\w@.-]+ AAAA[\w+/]+=*( |$)/,
  "must be a public key, as a line of authorized_keys: ssh-ed25519 AAAA...",
);

/** What a machine needs when the agent's account is not there yet. */
export const bareShape = {
  authorizedKeys: z
    .array(publicKey)
    .min(1, "must list at least one key")
    .optional()
    .describe("Keys that `admin` gives the account when its login is refused. By default, the admin's own."),
};
