import type * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import type { DesktopAppArgs } from "../resource/args.generated.js";
import { argsSchema, fromArgs } from "../resource/from-args.js";
import type { OrHost } from "../resource/host.js";
import { Scope } from "../resource/scope.js";
import { macPlatform } from "../spec/account.js";
import { bundlesShape, checkBundle, renderDesktop } from "./desktop.js";

const shape = {
  platform: macPlatform,
  ...bundlesShape,
  sign: z.boolean().default(false).describe("Sign a bundle that has no Team ID with the Mac's `TccIdentity`."),
};
const schema = argsSchema(shape, (spec, refuse) => checkBundle(spec, spec.platform, refuse));

/**
 * Hermes.app, from the bundle for the Mac's architecture. A copy that is open is left alone.
 * @example
 * const identity = new TccIdentity("studio", { ssh: "ada@studio", admin: "ops@studio", platform: "darwin-arm64" });
 * new DesktopApp("studio", { host: identity, arm64: { url, sha256 }, sign: true });
 */
export class DesktopApp extends Scope {
  /** @internal */
  static readonly schema = schema;
  /** The absolute path of Hermes.app. */
  readonly path: pulumi.Output<string>;

  constructor(name: string, args: OrHost<DesktopAppArgs>, opts?: pulumi.CustomResourceOptions) {
    const rendered = fromArgs(name, args, schema, (spec, machine) => ({
      scope: "desktop",
      ...renderDesktop(spec, machine, spec.sign),
    }));
    super("DesktopApp", name, rendered, opts);
    this.path = this.once(rendered).apply(({ declared }) => declared.desktop!.path);
  }
}
