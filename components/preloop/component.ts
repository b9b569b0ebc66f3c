import type * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import { defaultProfile } from "../../src/hermes/profile-folders.js";
import { hermesSchema } from "../hermes/render.js";
import { profileName } from "../profiles/schema.js";
import type { PreloopArgs } from "../resource/args.generated.js";
import { argsSchema, fromArgs } from "../resource/from-args.js";
import type { OrHost } from "../resource/host.js";
import { Scope } from "../resource/scope.js";
import { expand } from "../spec/fields.js";
import { preloopItems, routeModels } from "./render.js";
import { preloopSchema } from "./schema.js";

const schema = argsSchema({
  ...preloopSchema.omit({ alongsideChorus: true }).shape,
  token: preloopSchema.shape.token.describe("An API key of the Preloop account. It never reaches the host."),
  profile: profileName.optional().describe("A profile with a gateway of its own. Without it, the default profile."),
  hermes: z
    .strictObject({ home: hermesSchema.shape.home, installEnv: hermesSchema.shape.installEnv })
    .prefault({})
    .describe("As on the `HermesHost` that this agent runs on."),
});

/**
 * Governs an agent that a `HermesHost` or a `Profile` runs, and restarts its gateway when it has to. That release
 * needs Hermes's `mcp` extra. `token` must be a Pulumi secret, or a reference to a secret.
 * @example
 * new Preloop("box1", { host: box1, token: config.requireSecret("preloopToken") });
 */
export class Preloop extends Scope {
  /** @internal */
  static readonly schema = schema;
  /** The release of the `preloop` package. */
  readonly version: pulumi.Output<string>;

  constructor(name: string, args: OrHost<PreloopArgs>, opts?: pulumi.CustomResourceOptions) {
    const rendered = fromArgs(name, args, schema, (spec, machine) => {
      const { profile = defaultProfile, hermes } = spec;
      const place = { machine, hermesHome: expand(hermes.home, machine.home) };
      const items = preloopItems({ ...spec, alongsideChorus: true }, { profile, installEnv: hermes.installEnv }, place);
      routeModels(items);
      return { scope: `preloop-${profile}`, addOn: true as const, ...items };
    });
    super("Preloop", name, rendered, opts);
    this.version = this.once(rendered).apply(({ spec }) => spec.version);
  }
}
