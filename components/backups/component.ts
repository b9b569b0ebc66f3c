import type * as pulumi from "@pulumi/pulumi";
import { layoutOf } from "../../src/converge/layout.js";
import type { BackupArgs } from "../resource/args.generated.js";
import { argsSchema, fromArgs } from "../resource/from-args.js";
import type { OrHost } from "../resource/host.js";
import { Scope } from "../resource/scope.js";
import { checkDomain, domainSchema, serviceShape } from "../service/render.js";
import { expand, hostPath } from "../spec/fields.js";
import { checkFolder, renderBackup, timerShape } from "./render.js";

const shape = {
  name: serviceShape.name,
  hermesHome: hostPath.default("~/.hermes").describe("The Hermes home to back up. It need not be one of ours."),
  domain: domainSchema,
  ...timerShape,
};
const schema = argsSchema(shape, checkDomain, (spec, refuse) =>
  checkFolder(spec, spec.hermesHome, spec.folder, refuse),
);

/**
 * Verified backups of a Hermes home, taken by a timer on the host. They go to `~/.hermes-fleet/backups/NAME`, and stay
 * there when the resource is deleted.
 * @example
 * new Backup("nightly", { ssh: "agent@box1", platform: "linux-x64", schedule: "03:00", keep: 7 });
 */
export class Backup extends Scope {
  /** @internal */
  static readonly schema = schema;
  /** The absolute path of the folder that holds the archives. */
  readonly folder: pulumi.Output<string>;

  constructor(name: string, args: OrHost<BackupArgs>, opts?: pulumi.CustomResourceOptions) {
    const rendered = fromArgs(name, { name, ...args }, schema, (spec, machine) => {
      const scope = `backup-${spec.name}`;
      const { folder = `${layoutOf(machine).root}/backups/${spec.name}` } = spec;
      const place = { machine, domain: spec.domain, hermesHome: expand(spec.hermesHome, machine.home) };
      return { scope, ...renderBackup(scope, { ...spec, folder }, place) };
    });
    super("Backup", name, rendered, opts);
    this.folder = this.once(rendered).apply(({ declared }) => declared.backups!.folder);
  }
}
