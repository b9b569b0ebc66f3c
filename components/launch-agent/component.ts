import type * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import { jobOf, labelOf } from "../../src/converge/managers/launchd/job.js";
import { newestTested } from "../../src/hermes/releases.js";
import type { LaunchAgentArgs } from "../resource/args.generated.js";
import { fromArgs } from "../resource/from-args.js";
import type { OrHost } from "../resource/host.js";
import { Scope } from "../resource/scope.js";
import { sandboxFor, sectionOf } from "../sandbox/render.js";
import { confined } from "../sandbox/service.js";
import { checkDomain, domainSchema, localNetworkSchema, serviceFrom, serviceShape } from "../service/render.js";
import { accountShape, checkAccount } from "../spec/account.js";
import { runChecks } from "../spec/refuse.js";
import { launchdOverridesSchema, renderLaunchAgent } from "./render.js";

const schema = z
  .strictObject({
    ...accountShape,
    platform: z.enum(["darwin-arm64", "darwin-x64"]).describe(accountShape.platform.description!),
    ...serviceShape,
    domain: domainSchema,
    localNetwork: localNetworkSchema,
    launchd: launchdOverridesSchema.optional(),
    sandbox: z
      .enum(["guarded", "off"])
      .optional()
      .describe("`guarded` confines the program as it would an agent. By default `off`."),
  })
  .superRefine(runChecks(checkAccount, checkDomain));

/**
 * A program kept running, or run on a schedule, by launchd.
 * @example
 * new LaunchAgent("relay", { ssh: "ada@studio", platform: "darwin-arm64", command: ["/usr/local/bin/relay", "--serve"] });
 */
export class LaunchAgent extends Scope {
  /** @internal */
  static readonly schema = schema;
  /** The job's label, such as `ai.hermes.fleet.relay`. */
  readonly label: pulumi.Output<string>;
  /** The plist's absolute path. */
  readonly path: pulumi.Output<string>;
  /** The file that its output goes to. */
  readonly log: pulumi.Output<string>;

  constructor(name: string, args: OrHost<LaunchAgentArgs>, opts?: pulumi.CustomResourceOptions) {
    const rendered = fromArgs(name, { name, ...args }, schema, (spec, machine) => {
      const service = { ...serviceFrom(spec, machine), localNetwork: spec.localNetwork, launchd: spec.launchd };
      const sandbox = `service.${service.name}`;
      const site = { machine, hermesHome: spec.environment.HERMES_HOME ?? `${machine.home}/.hermes` };
      const sandboxes = sandboxFor(sandbox, { spec: spec.sandbox, agents: [], version: newestTested }, site);
      const job = renderLaunchAgent(confined({ ...service, sandbox }, { machine, sandboxes }), machine, spec.domain);
      return { scope: `service-${service.name}`, ...job, ...sectionOf(sandboxes) };
    });
    super("LaunchAgent", name, rendered, opts);
    const result = this.once(rendered);
    this.label = result.apply(({ spec }) => labelOf(spec.name!));
    this.path = result.apply(({ declared }) => Object.values(declared.services!)[0]!.path);
    this.log = result.apply(({ spec, host }) => jobOf(labelOf(spec.name!), host.machine).log);
  }
}
