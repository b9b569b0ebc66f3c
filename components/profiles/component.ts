import type * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import { servedFolder } from "../../src/hermes/profile-folders.js";
import { gatewaySchema } from "../gateway/render.js";
import { hermesSchema } from "../hermes/render.js";
import type { ProfileArgs } from "../resource/args.generated.js";
import { fromArgs } from "../resource/from-args.js";
import { apiUrlOf, gatewayIn } from "../resource/gateway-outputs.js";
import type { OrHost } from "../resource/host.js";
import { Scope } from "../resource/scope.js";
import { checkSandbox } from "../sandbox/check.js";
import { sandboxFor, sectionOf } from "../sandbox/render.js";
import { sandboxShape } from "../sandbox/schema.js";
import { checkDomain, domainSchema } from "../service/render.js";
import { accountShape, checkAccount } from "../spec/account.js";
import { combine } from "../spec/combine.js";
import { expand } from "../spec/fields.js";
import { runChecks } from "../spec/refuse.js";
import { checkProfile } from "./check.js";
import { stateOf } from "./layout.js";
import { foldersOf, profileItems } from "./render.js";
import { profileName, profileSchema } from "./schema.js";

const schema = profileSchema
  .omit({ inheritEnv: true, standalone: true, cotal: true })
  .extend({
    ...accountShape,
    ...sandboxShape,
    name: profileName.describe("The profile's name in Hermes. It defaults to the resource's name."),
    hermes: z
      .strictObject({ version: hermesSchema.shape.version, home: hermesSchema.shape.home })
      .describe("As on the `HermesHost` whose release this profile runs."),
    gateway: gatewaySchema.prefault({}),
    domain: domainSchema,
  })
  .superRefine(runChecks(checkAccount, checkDomain, checkProfile, checkSandbox));

/**
 * One more agent beside a `HermesHost`, with a gateway of its own. It inherits nothing, and deleting it keeps its data.
 * Profiles that share the host's gateway are declared under that host's `profiles` instead.
 * @example
 * new Profile("coder", {
 *   host: box1,
 *   persona: "personas/coder.md",
 *   env: { OPENROUTER_API_KEY: config.requireSecret("coderKey") },
 * });
 */
export class Profile extends Scope {
  /** @internal */
  static readonly schema = schema;
  /** The absolute path of the profile's folder. */
  readonly folder: pulumi.Output<string>;
  /** Its gateway's unit name or launchd label. Undefined while it is parked. */
  readonly service: pulumi.Output<string | undefined>;
  /** The base URL of its API server, from the host itself. Undefined if it is off, or its address is a secret. */
  readonly apiUrl: pulumi.Output<string | undefined>;

  constructor(name: string, args: OrHost<ProfileArgs, "hermes">, opts?: pulumi.CustomResourceOptions) {
    const rendered = fromArgs(name, { name, ...args }, schema, (spec, machine) => {
      const hermesHome = expand(spec.hermes.home, machine.home);
      const profile = { ...spec, inheritEnv: [], standalone: true };
      const host = { hermes: spec.hermes, gateway: spec.gateway, config: {}, env: {}, profiles: {} };
      const tenant = { spec: spec.sandbox, version: spec.hermes.version };
      const sandboxes = sandboxFor(spec.name, { ...tenant, agents: [[spec.name, spec]] }, { machine, hermesHome });
      const items = combine([
        sectionOf(sandboxes),
        profileItems(spec.name, profile, host, { machine, domain: spec.domain, hermesHome, sandboxes }),
        { profiles: foldersOf(hermesHome, { [spec.name]: stateOf(profile) }, spec.hermes.version) },
      ]);
      return { scope: `profile-${spec.name}`, ...items };
    });
    rendered.hostArgs.profile = args.name ?? name;
    super("Profile", name, rendered, opts);
    const result = this.once(rendered);
    this.folder = result.apply(({ spec, host }) =>
      servedFolder(expand(spec.hermes.home, host.machine.home), spec.name),
    );
    this.service = result.apply(({ declared }) => gatewayIn(declared));
    this.apiUrl = result.apply(({ spec, declared }) => gatewayIn(declared) && apiUrlOf(spec, spec.hermes.version));
  }
}
