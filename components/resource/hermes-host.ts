import type * as pulumi from "@pulumi/pulumi";
import type * as z from "zod";
import { declare } from "../declare.js";
import { hostSchema } from "../host-spec.js";
import { targetOf } from "../spec/target.js";
import { inputsFrom, type Args } from "./from-args.js";
import { Scope } from "./scope.js";

const schema = hostSchema.refine(({ installers }) => !installers, {
  path: ["installers"],
  error: "is for the inventory; in a program, make an Installer for each, and order it with dependsOn",
});

/** The keys of a host in the inventory, and `sshConfig`. Values under `env` and `config` may be Pulumi secrets. */
export type HermesHostArgs = Args<Omit<z.input<typeof hostSchema>, "installers"> & { sshConfig?: string }>;

/**
 * Hermes on one host: its release, settings and gateway, changed as one transaction.
 * @example
 * new HermesHost("box1", {
 *   ssh: "agent@box1.example.net",
 *   platform: "linux-x64",
 *   hermes: { version: "0.19.0", method: "pypi" },
 *   env: { OPENROUTER_API_KEY: config.requireSecret("openrouterKey") },
 * });
 */
export class HermesHost extends Scope {
  constructor(name: string, args: HermesHostArgs, opts?: pulumi.CustomResourceOptions) {
    const inputs = inputsFrom(name, args, schema, (spec, sshConfig) => targetOf(name, spec, declare(spec), sshConfig));
    super("HermesHost", name, inputs, opts);
  }
}
