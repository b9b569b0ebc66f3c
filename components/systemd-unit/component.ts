import type * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import { newestTested } from "../../src/hermes/releases.js";
import type { SystemdUnitArgs } from "../resource/args.generated.js";
import { fromArgs } from "../resource/from-args.js";
import type { OrHost } from "../resource/host.js";
import { Scope } from "../resource/scope.js";
import { sandboxFor, sectionOf } from "../sandbox/render.js";
import { confined, runsHermes } from "../sandbox/service.js";
import { serviceFrom, serviceShape } from "../service/render.js";
import { accountShape, checkAccount } from "../spec/account.js";
import { runChecks } from "../spec/refuse.js";
import { renderSystemdUnit, systemdOverridesSchema } from "./render.js";

const schema = z
  .strictObject({
    ...accountShape,
    platform: z.enum(["linux-x64", "linux-arm64"]).describe(accountShape.platform.description!),
    ...serviceShape,
    systemd: systemdOverridesSchema.optional(),
    sandbox: z
      .enum(["guarded", "off"])
      .optional()
      .describe("By default `guarded` if the program is `hermes`, else `off`."),
  })
  .superRefine(runChecks(checkAccount));

/**
 * A program kept running by a systemd user unit, through logouts and reboots.
 * @example
 * new SystemdUnit("relay", { ssh: "agent@box1", platform: "linux-x64", command: ["/usr/local/bin/relay", "--serve"] });
 */
export class SystemdUnit extends Scope {
  /** @internal */
  static readonly schema = schema;
  /** The unit's name, such as `hermes-fleet-relay.service`. */
  readonly unit: pulumi.Output<string>;
  /** The timer's name, if it has a `schedule`. */
  readonly timer: pulumi.Output<string | undefined>;
  /** The unit file's absolute path. */
  readonly path: pulumi.Output<string>;

  constructor(name: string, args: OrHost<SystemdUnitArgs>, opts?: pulumi.CustomResourceOptions) {
    const rendered = fromArgs(name, { name, ...args }, schema, (spec, machine) => {
      const service = { ...serviceFrom(spec, machine), systemd: spec.systemd };
      const sandbox = `service.${service.name}`;
      const tenant = { spec: spec.sandbox, agents: [], version: newestTested };
      const site = { machine, hermesHome: spec.environment.HERMES_HOME ?? `${machine.home}/.hermes` };
      const sandboxes = spec.sandbox || runsHermes(service.command, site) ? sandboxFor(sandbox, tenant, site) : {};
      const unit = renderSystemdUnit(confined({ ...service, sandbox }, { machine, sandboxes }), machine);
      return { scope: `service-${service.name}`, ...unit, ...sectionOf(sandboxes) };
    });
    super("SystemdUnit", name, rendered, opts);
    const result = this.once(rendered);
    this.unit = result.apply(({ declared }) => Object.keys(declared.services!)[0]!);
    this.timer = result.apply(({ declared }) => Object.keys(declared.services!)[1]);
    this.path = result.apply(({ declared }) => Object.values(declared.services!)[0]!.path);
  }
}
