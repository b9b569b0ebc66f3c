import type * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import { gatewaySchema } from "../gateway/render.js";
import { hermesSchema } from "../hermes/render.js";
import { inputsFrom, type Args } from "../resource/from-args.js";
import { Scope } from "../resource/scope.js";
import { domainSchema } from "../service/render.js";
import { accountShape, checkAccount, machineOf } from "../spec/account.js";
import { combine } from "../spec/combine.js";
import { expand } from "../spec/fields.js";
import { targetOf } from "../spec/target.js";
import { checkProfile } from "./check.js";
import { stateOf } from "./layout.js";
import { foldersOf, profileItems } from "./render.js";
import { profileName, profileSchema } from "./schema.js";

const schema = profileSchema
  .omit({ inheritEnv: true, standalone: true, cotal: true })
  .extend({
    ...accountShape,
    name: profileName.describe("The profile's name in Hermes. It defaults to the resource's name."),
    hermes: z
      .strictObject({ version: hermesSchema.shape.version, home: hermesSchema.shape.home })
      .describe("As on the `HermesHost` whose release this profile runs."),
    gateway: gatewaySchema.prefault({}),
    domain: domainSchema,
  })
  .superRefine((spec, context) => {
    checkAccount(spec, context);
    checkProfile(spec, (path, message) => context.addIssue({ code: "custom", path, message }));
  });

type Input = z.input<typeof schema>;
export type ProfileArgs = Args<Omit<Input, "name"> & { name?: string; sshConfig?: string }>;

/**
 * One more agent beside a `HermesHost`, with a gateway of its own. It inherits nothing, and deleting it keeps its data.
 * Profiles that share the host's gateway are declared under that host's `profiles` instead.
 * @example
 * new Profile("coder", {
 *   ssh: "agent@box1",
 *   platform: "linux-x64",
 *   hermes: { version: "0.19.0" },
 *   persona: "personas/coder.md",
 *   env: { OPENROUTER_API_KEY: config.requireSecret("coderKey") },
 * }, { dependsOn: box1 });
 */
export class Profile extends Scope {
  constructor(name: string, args: ProfileArgs, opts?: pulumi.CustomResourceOptions) {
    const inputs = inputsFrom(name, { name, ...args }, schema, (spec, sshConfig) => {
      const machine = machineOf(spec);
      const hermesHome = expand(spec.hermes.home, machine.home);
      const profile = { ...spec, inheritEnv: [], standalone: true };
      const host = { hermes: spec.hermes, gateway: spec.gateway, config: {}, env: {}, profiles: {} };
      const items = combine([
        profileItems(spec.name, profile, host, { machine, domain: spec.domain, hermesHome }),
        { profiles: foldersOf(hermesHome, { [spec.name]: stateOf(profile) }, spec.hermes.version) },
      ]);
      return targetOf(name, spec, { scope: `profile-${spec.name}`, machine, ...items }, sshConfig);
    });
    super("Profile", name, inputs, opts);
  }
}
