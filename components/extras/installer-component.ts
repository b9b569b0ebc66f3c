import * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import { printable } from "../../src/report/changes.js";
import { inputsFrom, type Args } from "../resource/from-args.js";
import { itemName } from "../service/render.js";
import { accountShape, checkAccount, machineOf } from "../spec/account.js";
import { targetOf } from "../spec/target.js";
import { checkRoot } from "./check.js";
import { installerCommand } from "./command.js";
import { installerItem } from "./render.js";
import { installerShape } from "./schema.js";

const schema = z
  .strictObject({
    ...accountShape,
    name: itemName.describe("What the host knows it by. It defaults to the resource's name."),
    ...installerShape,
  })
  .superRefine((spec, context) => {
    checkAccount(spec, context);
    checkRoot(spec, spec, [], context);
  });

export type InstallerArgs = Args<Omit<z.input<typeof schema>, "name"> & { name?: string; sshConfig?: string }>;

/**
 * Your own scripts that install, update and remove something on a host. It needs the package `@pulumi/command`, and is
 * ordered by `dependsOn`.
 * @example
 * new Installer("ripgrep", {
 *   ssh: "ada@studio",
 *   platform: "darwin-arm64",
 *   create: "brew install ripgrep",
 *   delete: "brew uninstall ripgrep",
 *   check: "command -v rg",
 * });
 */
export class Installer extends pulumi.ComponentResource {
  constructor(name: string, args: InstallerArgs, opts?: pulumi.ComponentResourceOptions) {
    super("hermes-fleet:index:Installer", name, {}, opts);
    const inputs = inputsFrom(name, { name, ...args }, schema, (spec, sshConfig) => {
      const installers = { [spec.name]: installerItem(spec) };
      return targetOf(name, spec, { scope: `installer-${spec.name}`, machine: machineOf(spec), installers }, sshConfig);
    });
    // A component has its URN once all that it depends on is done.
    const turn = this.urn.apply(() => ({}));
    const { outcome } = installerCommand(name, inputs, turn, { parent: this, dependsOn: opts?.dependsOn });
    if (!pulumi.runtime.isDryRun()) {
      void outcome().then(({ pending }) => (pending ? pulumi.log.warn(printable(`${name}: ${pending}`), this) : null));
    }
    this.registerOutputs();
  }
}
