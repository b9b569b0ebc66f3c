import type * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import { defaultProfile } from "../../src/hermes/profile-folders.js";
import { hermesSchema } from "../hermes/render.js";
import { profileName } from "../profiles/schema.js";
import { inputsFrom, type Args } from "../resource/from-args.js";
import { Scope } from "../resource/scope.js";
import { accountShape, checkAccount, machineOf } from "../spec/account.js";
import { expand } from "../spec/fields.js";
import { targetOf } from "../spec/target.js";
import { preloopItems, routeModels } from "./render.js";
import { preloopSchema } from "./schema.js";

const schema = preloopSchema
  .omit({ alongsideChorus: true })
  .extend({
    ...accountShape,
    profile: profileName.optional().describe("A profile with a gateway of its own. Without it, the default profile."),
    hermes: z
      .strictObject({ home: hermesSchema.shape.home, installEnv: hermesSchema.shape.installEnv })
      .prefault({})
      .describe("As on the `HermesHost` that this agent runs on."),
  })
  .superRefine(checkAccount);

export type PreloopArgs = Args<z.input<typeof schema> & { sshConfig?: string }>;

/**
 * Governs an agent that a `HermesHost` or a `Profile` runs, and restarts its gateway when it has to. That release
 * needs Hermes's `mcp` extra. `token` must be a Pulumi secret, or a reference to a secret.
 * @example
 * new Preloop("box1", {
 *   ssh: "agent@box1",
 *   platform: "linux-x64",
 *   token: config.requireSecret("preloopToken"),
 * }, { dependsOn: box1 });
 */
export class Preloop extends Scope {
  constructor(name: string, args: PreloopArgs, opts?: pulumi.CustomResourceOptions) {
    const inputs = inputsFrom(name, args, schema, (spec, sshConfig) => {
      const { profile = defaultProfile, hermes } = spec;
      const machine = machineOf(spec);
      const place = { machine, hermesHome: expand(hermes.home, machine.home) };
      const items = preloopItems({ ...spec, alongsideChorus: true }, { profile, installEnv: hermes.installEnv }, place);
      routeModels(items);
      const declaration = { scope: `preloop-${profile}`, machine, addOn: true as const, ...items };
      return targetOf(name, spec, declaration, sshConfig);
    });
    super("Preloop", name, inputs, opts);
  }
}
