import type * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import { inputsFrom, type Args } from "../resource/from-args.js";
import { Scope } from "../resource/scope.js";
import { serviceFrom, serviceShape } from "../service/render.js";
import { accountShape, checkAccount, machineOf } from "../spec/account.js";
import { targetOf } from "../spec/target.js";
import { renderSystemdUnit, systemdOverridesSchema } from "./render.js";

const schema = z
  .strictObject({
    ...accountShape,
    platform: z.enum(["linux-x64", "linux-arm64"]),
    ...serviceShape,
    systemd: systemdOverridesSchema.optional(),
  })
  .superRefine(checkAccount);

export type SystemdUnitArgs = Args<z.input<typeof schema> & { sshConfig?: string }>;

/**
 * A program kept running by a systemd user unit, through logouts and reboots.
 * @example
 * new SystemdUnit("relay", { ssh: "agent@box1", platform: "linux-x64", command: ["/usr/local/bin/relay", "--serve"] });
 */
export class SystemdUnit extends Scope {
  constructor(name: string, args: SystemdUnitArgs, opts?: pulumi.CustomResourceOptions) {
    const inputs = inputsFrom(name, { name, ...args }, schema, (spec, sshConfig) => {
      const machine = machineOf(spec);
      const service = { ...serviceFrom(spec, machine), systemd: spec.systemd };
      return targetOf(
        name,
        spec,
        { scope: `service-${service.name}`, machine, ...renderSystemdUnit(service, machine) },
        sshConfig,
      );
    });
    super("SystemdUnit", name, inputs, opts);
  }
}
