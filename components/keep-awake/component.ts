import type * as pulumi from "@pulumi/pulumi";
import { onMac } from "../../src/converge/declaration.js";
import type { KeepAwakeArgs } from "../resource/args.generated.js";
import { argsSchema, fromArgs } from "../resource/from-args.js";
import type { OrHost } from "../resource/host.js";
import { Scope } from "../resource/scope.js";
import { checkDomain, domainSchema } from "../service/render.js";
import type { Account } from "../spec/account.js";
import type { Refuse } from "../spec/refuse.js";
import { checkKeepAwake, keepAwake, keepAwakeShape, type KeepAwakeSpec } from "./render.js";

const shape = {
  ...keepAwakeShape,
  keepAwake: keepAwakeShape.keepAwake.unwrap().default("always").describe(keepAwakeShape.keepAwake.description!),
  domain: domainSchema,
};
const schema = argsSchema(shape, checkDomain, checkKeepAwake, checkMacOnly);

function checkMacOnly(spec: Account & KeepAwakeSpec & { domain: string }, refuse: Refuse): void {
  if (onMac(spec)) return;
  const { keepDisplayAwake, pmset, domain } = spec;
  const isSet = { keepDisplayAwake, pmset: Object.keys(pmset).length > 0, domain: domain !== "gui" };
  for (const [key, set] of Object.entries(isSet)) if (set) refuse([key], "is for Macs only");
}

/**
 * Keeps a Mac or a Linux host from sleeping: always, unless `keepAwake` says when.
 * @example
 * new KeepAwake("studio", { ssh: "ada@studio", platform: "darwin-arm64", keepAwake: "08:00-18:30" });
 */
export class KeepAwake extends Scope {
  /** @internal */
  static readonly schema = schema;

  constructor(name: string, args: OrHost<KeepAwakeArgs>, opts?: pulumi.CustomResourceOptions) {
    const rendered = fromArgs(name, args, schema, (spec, machine) => {
      const items = keepAwake(spec, { machine, domain: spec.domain });
      return { scope: "keep-awake", ...items };
    });
    super("KeepAwake", name, rendered, opts);
  }
}
