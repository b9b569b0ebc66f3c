import type * as pulumi from "@pulumi/pulumi";
import type { TccIdentityArgs } from "../resource/args.generated.js";
import { argsSchema, fromArgs } from "../resource/from-args.js";
import type { OrHost } from "../resource/host.js";
import { Scope } from "../resource/scope.js";
import { macPlatform } from "../spec/account.js";
import { expand, hostPath } from "../spec/fields.js";
import { exposesKey, renderSigning, signingSchema } from "./signing.js";

const shape = {
  platform: macPlatform,
  signing: signingSchema.default(true).describe("Your own certificate, or which certificate to replace."),
  hermesHome: hostPath.default("~/.hermes").describe("The home whose config.yaml names the identity."),
};
const schema = argsSchema(shape, ({ signing, admin }, refuse) => {
  if (signing && !admin) refuse(["signing"], `${exposesKey}; set admin, so that root keeps it`);
});

/**
 * A code-signing certificate in a keychain of its own, made once and kept. Deleting the resource leaves it there.
 * @example
 * new TccIdentity("studio", { ssh: "ada@studio", admin: "ops@studio", platform: "darwin-arm64" });
 */
export class TccIdentity extends Scope {
  /** @internal */
  static readonly schema = schema;
  /** The certificate's name, as `codesign --sign` takes it. Undefined with `signing: false`. */
  readonly identity: pulumi.Output<string | undefined>;

  constructor(name: string, args: OrHost<TccIdentityArgs>, opts?: pulumi.CustomResourceOptions) {
    const rendered = fromArgs(name, args, schema, (spec, machine) => {
      const items = renderSigning(spec.signing, expand(spec.hermesHome, machine.home));
      return { scope: "signing", ...items };
    });
    super("TccIdentity", name, rendered, opts);
    this.identity = this.once(rendered).apply(({ declared }) => declared.signing?.name);
  }
}
