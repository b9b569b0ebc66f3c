import type * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import { inputsFrom, type Args } from "../resource/from-args.js";
import { Scope } from "../resource/scope.js";
import { checkDomain, domainSchema } from "../service/render.js";
import { accountShape, checkAccount, machineOf } from "../spec/account.js";
import { targetOf } from "../spec/target.js";
import { checkKeepAwake, keepAwake, keepAwakeShape } from "./render.js";

const schema = z
  .strictObject({
    ...accountShape,
    ...keepAwakeShape,
    keepAwake: keepAwakeShape.keepAwake.unwrap().default("always"),
    domain: domainSchema,
  })
  .superRefine((spec, context) => {
    for (const check of [checkAccount, checkDomain, checkKeepAwake]) check(spec, context);
    if (spec.platform.startsWith("darwin")) return;
    const { keepDisplayAwake, pmset, domain } = spec;
    const isSet = { keepDisplayAwake, pmset: Object.keys(pmset).length > 0, domain: domain !== "gui" };
    for (const [key] of Object.entries(isSet).filter(([, set]) => set)) {
      context.addIssue({ code: "custom", path: [key], message: "is for Macs only" });
    }
  });

export type KeepAwakeArgs = Args<z.input<typeof schema> & { sshConfig?: string }>;

/**
 * Keeps a Mac or a Linux host from sleeping: always, unless `keepAwake` says when.
 * @example
 * new KeepAwake("studio", { ssh: "ada@studio", platform: "darwin-arm64", keepAwake: "08:00-18:30" });
 */
export class KeepAwake extends Scope {
  constructor(name: string, args: KeepAwakeArgs, opts?: pulumi.CustomResourceOptions) {
    const inputs = inputsFrom(name, args, schema, (spec, sshConfig) => {
      const machine = machineOf(spec);
      const items = keepAwake(spec, { machine, domain: spec.domain });
      return targetOf(name, spec, { scope: "keep-awake", machine, ...items }, sshConfig);
    });
    super("KeepAwake", name, inputs, opts);
  }
}
