import type * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import { inputsFrom, type Args } from "../resource/from-args.js";
import { Scope } from "../resource/scope.js";
import { checkDomain, domainSchema, localNetworkSchema, serviceFrom, serviceShape } from "../service/render.js";
import { accountShape, checkAccount, machineOf } from "../spec/account.js";
import { targetOf } from "../spec/target.js";
import { launchdOverridesSchema, renderLaunchAgent } from "./render.js";

const schema = z
  .strictObject({
    ...accountShape,
    platform: z.enum(["darwin-arm64", "darwin-x64"]),
    ...serviceShape,
    domain: domainSchema,
    localNetwork: localNetworkSchema,
    launchd: launchdOverridesSchema.optional(),
  })
  .superRefine(checkAccount)
  .superRefine(checkDomain);

export type LaunchAgentArgs = Args<z.input<typeof schema> & { sshConfig?: string }>;

/**
 * A program kept running, or run on a schedule, by launchd.
 * @example
 * new LaunchAgent("relay", { ssh: "ada@studio", platform: "darwin-arm64", command: ["/usr/local/bin/relay", "--serve"] });
 */
export class LaunchAgent extends Scope {
  constructor(name: string, args: LaunchAgentArgs, opts?: pulumi.CustomResourceOptions) {
    const inputs = inputsFrom(name, { name, ...args }, schema, (spec, sshConfig) => {
      const machine = machineOf(spec);
      const service = { ...serviceFrom(spec, machine), localNetwork: spec.localNetwork, launchd: spec.launchd };
      const items = renderLaunchAgent(service, machine, spec.domain);
      return targetOf(name, spec, { scope: `service-${service.name}`, machine, ...items }, sshConfig);
    });
    super("LaunchAgent", name, inputs, opts);
  }
}
