import type * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import { defaultProfile, servedFolder } from "../../src/hermes/profile-folders.js";
import { hermesSchema } from "../hermes/render.js";
import { profileName } from "../profiles/schema.js";
import type { ChorusArgs } from "../resource/args.generated.js";
import { argsSchema, fromArgs } from "../resource/from-args.js";
import type { OrHost } from "../resource/host.js";
import { Scope } from "../resource/scope.js";
import { expand } from "../spec/fields.js";
import { checkRelease } from "./check.js";
import { chorusItems } from "./render.js";
import { chorusSchema } from "./schema.js";

const shape = {
  ...chorusSchema.shape,
  profile: profileName.optional().describe("A profile with a gateway of its own. Without it, the default profile."),
  hermes: z
    .strictObject({ version: hermesSchema.shape.version, home: hermesSchema.shape.home })
    .describe("As on the `HermesHost` that this agent runs on."),
};
const schema = argsSchema(shape, checkRelease);

/**
 * Connects an agent that a `HermesHost` or a `Profile` runs to Chorus, and restarts its gateway when it has to.
 * `approvals.mode` is left to that resource's `config`. `key` must be a Pulumi secret, or a reference to a secret.
 * @example
 * new Chorus("box1", {
 *   host: box1,
 *   url: "https://chorus.example.com",
 *   key: config.requireSecret("chorusKey"),
 *   version: "0.22.2",
 *   workdir: "~/src/app",
 * });
 */
export class Chorus extends Scope {
  /** @internal */
  static readonly schema = schema;
  /** The release of Chorus's plugin. */
  readonly version: pulumi.Output<string>;

  constructor(name: string, args: OrHost<ChorusArgs, "hermes">, opts?: pulumi.CustomResourceOptions) {
    const rendered = fromArgs(name, args, schema, (spec, machine) => {
      const { profile = defaultProfile } = spec;
      const folder = servedFolder(expand(spec.hermes.home, machine.home), profile);
      const items = chorusItems(folder, spec, machine, { isDeclared: (key) => key === "approvals.mode" });
      return { scope: `chorus-${profile}`, addOn: true as const, ...items };
    });
    super("Chorus", name, rendered, opts);
    this.version = this.once(rendered).apply(({ spec }) => spec.version);
  }
}
