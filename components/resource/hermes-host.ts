import type * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import { checkDefaultPolicy } from "../../src/inventory/policy.js";
import { declare, placeOf } from "../declare.js";
import { hostSchema } from "../host-spec.js";
import type { HostSpec } from "../spec/feature.js";
import type { HermesHostArgs } from "./args.generated.js";
import { fromArgs } from "./from-args.js";
import { apiUrlOf, gatewayIn } from "./gateway-outputs.js";
import { hermesOf, type OrHost } from "./host.js";
import { Scope, type Rendered, type Result } from "./scope.js";

const schema = hostSchema
  .safeExtend({
    installers: z
      .never("is for the inventory; in a program, make an Installer for each, and order it with dependsOn")
      .optional(),
  })
  .superRefine(checkDefaultPolicy);

/** A host's Hermes, whether a program's arguments declare it or the inventory does. */
export class HermesScope extends Scope {
  /** The release of Hermes. */
  readonly version: pulumi.Output<string>;
  /** The absolute path of the agent's data, `HERMES_HOME`. */
  readonly hermesHome: pulumi.Output<string>;
  /** The absolute path of the `hermes` command. */
  readonly command: pulumi.Output<string>;
  /** The gateway's unit name or launchd label. Undefined when the default profile has none, as on a parked host. */
  readonly service: pulumi.Output<string | undefined>;
  /** The base URL of the API server, from the host itself. Undefined if it is off, or its address is a secret. */
  readonly apiUrl: pulumi.Output<string | undefined>;

  /** @internal */
  constructor(name: string, rendered: Rendered<HostSpec>, opts?: pulumi.CustomResourceOptions) {
    super("HermesHost", name, rendered, opts);
    const result = this.once(rendered);
    const service = ({ spec, declared }: Result<HostSpec>): string | undefined =>
      gatewayIn(declared, placeOf(spec).hermesHome);
    this.version = result.apply(({ spec }) => spec.hermes.version);
    this.hermesHome = result.apply(({ spec }) => placeOf(spec).hermesHome);
    this.command = result.apply(({ host }) => `${host.machine.home}/.local/bin/hermes`);
    this.service = result.apply(service);
    this.apiUrl = result.apply((all) => service(all) && apiUrlOf(all.spec, all.spec.hermes.version));
  }
}

/**
 * Hermes on one host: its release, settings and gateway, changed as one transaction. It takes the keys of a host in
 * the inventory. Values under `env` and `config` may be Pulumi secrets.
 * @example
 * new HermesHost("box1", {
 *   ssh: "agent@box1.example.net",
 *   platform: "linux-x64",
 *   hermes: { version: "0.19.0", method: "pypi" },
 *   env: { OPENROUTER_API_KEY: config.requireSecret("openrouterKey") },
 * });
 */
export class HermesHost extends HermesScope {
  /** @internal */
  static readonly schema = schema;

  constructor(name: string, args: OrHost<HermesHostArgs>, opts?: pulumi.CustomResourceOptions) {
    const rendered = fromArgs(name, args, schema, (spec) => declare(spec, undefined, name));
    Object.assign(rendered.hostArgs, hermesOf(args));
    super(name, rendered, opts);
  }
}
