import type * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import { defaultProfile, servedFolder } from "../../src/hermes/profile-folders.js";
import { hermesSchema } from "../hermes/render.js";
import { profileName } from "../profiles/schema.js";
import { inputsFrom, type Args } from "../resource/from-args.js";
import { Scope } from "../resource/scope.js";
import { accountShape, checkAccount, machineOf } from "../spec/account.js";
import { expand } from "../spec/fields.js";
import { targetOf } from "../spec/target.js";
import { releaseProblem } from "./check.js";
import { chorusItems } from "./render.js";
import { chorusSchema } from "./schema.js";

const schema = chorusSchema
  .extend({
    ...accountShape,
    profile: profileName.optional().describe("A profile with a gateway of its own. Without it, the default profile."),
    hermes: z
      .strictObject({ version: hermesSchema.shape.version, home: hermesSchema.shape.home })
      .describe("As on the `HermesHost` that this agent runs on."),
  })
  .superRefine((spec, context) => {
    checkAccount(spec, context);
    const tooOld = releaseProblem(spec.hermes.version);
    if (tooOld) context.addIssue({ code: "custom", path: ["hermes", "version"], message: `Chorus ${tooOld}` });
  });

export type ChorusArgs = Args<z.input<typeof schema> & { sshConfig?: string }>;

/**
 * Connects an agent that a `HermesHost` or a `Profile` runs to Chorus, and restarts its gateway when it has to.
 * `approvals.mode` is left to that resource's `config`. `key` must be a Pulumi secret, or a reference to a secret.
 * @example
 * new Chorus("box1", {
 *   ssh: "agent@box1",
 *   platform: "linux-x64",
 *   hermes: { version: "0.21.5" },
 *   url: "https://chorus.example.com",
 *   key: config.requireSecret("chorusKey"),
 *   version: "0.22.2",
 *   workdir: "~/src/app",
 * }, { dependsOn: box1 });
 */
export class Chorus extends Scope {
  constructor(name: string, args: ChorusArgs, opts?: pulumi.CustomResourceOptions) {
    const inputs = inputsFrom(name, args, schema, (spec, sshConfig) => {
      const { profile = defaultProfile } = spec;
      const machine = machineOf(spec);
      const folder = servedFolder(expand(spec.hermes.home, machine.home), profile);
      const items = chorusItems(folder, spec, machine, { isDeclared: (key) => key === "approvals.mode" });
      const declaration = { scope: `chorus-${profile}`, machine, addOn: true as const, ...items };
      return targetOf(name, spec, declaration, sshConfig);
    });
    super("Chorus", name, inputs, opts);
  }
}
