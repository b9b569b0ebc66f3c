import * as z from "zod";
import type { Items } from "../../src/converge/declaration.js";
import { secretRefSchema } from "../../src/secrets/reference.js";

const usualName = "Hermes Fleet Signing";
export const identityKey = "desktop.macos_signing_identity";
export const exposesKey = "would leave its keychain's password where an agent can read it";

const identitySchema = z
  .strictObject({
    name: z
      .string()
      .regex(/^\P{Cc}{1,64}$/u, "must be one line of at most 64 characters")
      .optional()
      .describe("The common name of your own certificate."),
    certificate: secretRefSchema.optional().describe("Your own code-signing certificate for the fleet, as PEM."),
    key: secretRefSchema.optional().describe("Its private key, as PEM with no passphrase."),
    replace: z
      .string()
      .regex(/^[0-9a-fA-F]{40}$/, "must be the SHA-1 of the certificate to replace: 40 hex digits")
      .toLowerCase()
      .optional()
      .describe("Replace the Mac's certificate if it has this SHA-1. Every grant tied to it must be given again."),
  })
  .superRefine((identity, context) => {
    const refuse = (key: string, message: string): void => context.addIssue({ code: "custom", path: [key], message });
    const { certificate, key, name } = identity;
    if (certificate && !key) refuse("key", "is needed with certificate");
    if (!certificate && (key || name)) refuse("certificate", `is needed with ${key ? "key" : "name"}`);
  });

export const signingSchema = z.union([z.boolean(), identitySchema]);

/** The identity, and the setting that tells Hermes of it. */
export function renderSigning(signing: z.output<typeof signingSchema>, hermesHome: string): Items {
  if (!signing) return {};
  const { name = usualName, ...rest } = signing === true ? {} : signing;
  return { signing: { name, ...rest }, keys: { [`${hermesHome}/config.yaml`]: { [identityKey]: name } } };
}
