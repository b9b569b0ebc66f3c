import type * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import { inputsFrom, type Args } from "../resource/from-args.js";
import { Scope } from "../resource/scope.js";
import { accountShape, checkAccount, machineOf } from "../spec/account.js";
import { targetOf } from "../spec/target.js";
import { bundlesShape, checkBundle, renderDesktop } from "./desktop.js";

const schema = z
  .strictObject({
    ...accountShape,
    platform: z.enum(["darwin-arm64", "darwin-x64"]),
    ...bundlesShape,
    sign: z.boolean().default(false).describe("Sign a bundle that has no Team ID with the Mac's `TccIdentity`."),
  })
  .superRefine((spec, context) => {
    checkAccount(spec, context);
    checkBundle(spec, spec.platform, (path, message) => context.addIssue({ code: "custom", path, message }));
  });

export type DesktopAppArgs = Args<z.input<typeof schema> & { sshConfig?: string }>;

/**
 * Hermes.app, from the bundle for the Mac's architecture. A copy that is open is left alone.
 * @example
 * const mac = { ssh: "ada@studio", platform: "darwin-arm64" } as const;
 * const identity = new TccIdentity("studio", mac);
 * new DesktopApp("studio", { ...mac, arm64: { url, sha256 }, sign: true }, { dependsOn: identity });
 */
export class DesktopApp extends Scope {
  constructor(name: string, args: DesktopAppArgs, opts?: pulumi.CustomResourceOptions) {
    const inputs = inputsFrom(name, args, schema, (spec, sshConfig) => {
      const machine = machineOf(spec);
      return targetOf(name, spec, { scope: "desktop", machine, ...renderDesktop(spec, machine, spec.sign) }, sshConfig);
    });
    super("DesktopApp", name, inputs, opts);
  }
}
