import * as pulumi from "@pulumi/pulumi";
import { printable } from "../../src/report/changes.js";
import type { InstallerArgs } from "../resource/args.generated.js";
import { argsSchema, fromArgs } from "../resource/from-args.js";
import type { Host, OrHost } from "../resource/host.js";
import { itemName } from "../service/render.js";
import { checkCredentials, checkRoot } from "./check.js";
import { installerCommand } from "./command.js";
import { installerItem } from "./render.js";
import { installerShape } from "./schema.js";

const name = itemName.describe("What the host knows it by. It defaults to the resource's name.");
const schema = argsSchema({ name, ...installerShape }, checkRoot, checkCredentials);

/**
 * Your own scripts that install, update and remove something on a host. It needs the package `@pulumi/command`, and is
 * ordered by `host` or `dependsOn`.
 * @example
 * new Installer("ripgrep", {
 *   ssh: "ada@studio",
 *   platform: "darwin-arm64",
 *   create: "brew install ripgrep",
 *   delete: "brew uninstall ripgrep",
 *   check: "command -v rg",
 * });
 */
export class Installer extends pulumi.ComponentResource implements Host {
  /** @internal */
  static readonly schema = schema;
  readonly #hostArgs: Record<string, unknown>;

  constructor(name: string, args: OrHost<InstallerArgs>, opts?: pulumi.ComponentResourceOptions) {
    const { inputs, host, hostArgs } = fromArgs(name, { name, ...args }, schema, (spec) => ({
      scope: `installer-${spec.name}`,
      installers: { [spec.name]: installerItem(spec) },
    }));
    const options = host ? pulumi.mergeOptions(opts, { dependsOn: host }) : opts;
    super("hermes-fleet:index:Installer", name, {}, options);
    this.#hostArgs = hostArgs;
    // A component has its URN once all that it depends on is done.
    const turn = this.urn.apply(() => ({}));
    const { outcome } = installerCommand(name, inputs, turn, { parent: this, dependsOn: options?.dependsOn });
    if (!pulumi.runtime.isDryRun()) {
      void outcome().then(({ pending }) => (pending ? pulumi.log.warn(printable(`${name}: ${pending}`), this) : null));
    }
    this.registerOutputs();
  }

  hostArgs(): Record<string, unknown> {
    return this.#hostArgs;
  }
}
