import type * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import { inputsFrom, type Args } from "../resource/from-args.js";
import { Scope } from "../resource/scope.js";
import { accountShape, checkAccount, machineOf } from "../spec/account.js";
import { expand, hostPath } from "../spec/fields.js";
import { targetOf } from "../spec/target.js";
import { renderSigning, signingSchema } from "./signing.js";

const schema = z
  .strictObject({
    ...accountShape,
    platform: z.enum(["darwin-arm64", "darwin-x64"]),
    signing: signingSchema.default(true).describe("Your own certificate, or which certificate to replace."),
    hermesHome: hostPath.default("~/.hermes").describe("The home whose config.yaml names the identity."),
  })
  .superRefine(checkAccount);

export type TccIdentityArgs = Args<z.input<typeof schema> & { sshConfig?: string }>;

/**
 * A code-signing certificate in a keychain of its own, made once and kept. Deleting the resource leaves it there.
 * @example
 * new TccIdentity("studio", { ssh: "ada@studio", platform: "darwin-arm64" });
 */
export class TccIdentity extends Scope {
  constructor(name: string, args: TccIdentityArgs, opts?: pulumi.CustomResourceOptions) {
    const inputs = inputsFrom(name, args, schema, (spec, sshConfig) => {
      const machine = machineOf(spec);
      const items = renderSigning(spec.signing, expand(spec.hermesHome, machine.home));
      return targetOf(name, spec, { scope: "signing", machine, ...items }, sshConfig);
    });
    super("TccIdentity", name, inputs, opts);
  }
}
