import type * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import { layoutOf } from "../../src/converge/layout.js";
import { inputsFrom, type Args } from "../resource/from-args.js";
import { Scope } from "../resource/scope.js";
import { domainSchema, serviceShape } from "../service/render.js";
import { accountShape, checkAccount, machineOf } from "../spec/account.js";
import { expand, hostPath } from "../spec/fields.js";
import { targetOf } from "../spec/target.js";
import { folderProblem, renderBackup, timerShape } from "./render.js";

const schema = z
  .strictObject({
    ...accountShape,
    name: serviceShape.name,
    hermesHome: hostPath.default("~/.hermes").describe("The Hermes home to back up. It need not be one of ours."),
    domain: domainSchema,
    ...timerShape,
  })
  .superRefine((spec, context) => {
    checkAccount(spec, context);
    const message = folderProblem(spec, spec.hermesHome, spec.folder);
    if (message) context.addIssue({ code: "custom", path: ["folder"], message });
  });

export type BackupArgs = Args<z.input<typeof schema> & { sshConfig?: string }>;

/**
 * Verified backups of a Hermes home, taken by a timer on the host. They go to `~/.hermes-fleet/backups/NAME`, and stay
 * there when the resource is deleted.
 * @example
 * new Backup("nightly", { ssh: "agent@box1", platform: "linux-x64", schedule: "03:00", keep: 7 });
 */
export class Backup extends Scope {
  constructor(name: string, args: BackupArgs, opts?: pulumi.CustomResourceOptions) {
    const inputs = inputsFrom(name, { name, ...args }, schema, (spec, sshConfig) => {
      const machine = machineOf(spec);
      const scope = `backup-${spec.name}`;
      const folder = spec.folder ?? `${layoutOf(machine).root}/backups/${spec.name}`;
      const place = { machine, domain: spec.domain, hermesHome: expand(spec.hermesHome, machine.home) };
      return targetOf(name, spec, { scope, machine, ...renderBackup(scope, { ...spec, folder }, place) }, sshConfig);
    });
    super("Backup", name, inputs, opts);
  }
}
