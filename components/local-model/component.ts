import * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import { inputsFrom, type Args } from "../resource/from-args.js";
import { Scope } from "../resource/scope.js";
import { checkDomain, domainSchema } from "../service/render.js";
import type { Config } from "../settings/schema.js";
import { accountShape, checkAccount, machineOf } from "../spec/account.js";
import { targetOf } from "../spec/target.js";
import { checkEngine } from "./check.js";
import { modelSettingsOf } from "./point-hermes.js";
import { localModel } from "./render.js";
import { localModelSchema } from "./schema.js";

const schema = localModelSchema.extend({ ...accountShape, domain: domainSchema }).superRefine((spec, context) => {
  for (const check of [checkAccount, checkDomain]) check(spec, context);
  checkEngine(spec, spec.platform, (path, message) => context.addIssue({ code: "custom", path, message }));
});

export type LocalModelArgs = Args<z.input<typeof schema> & { sshConfig?: string }>;

/**
 * Serves a model on a host's loopback, with llama.cpp or MLX. It changes no Hermes: give `settings` to one.
 * @example
 * const qwen = new LocalModel("qwen", { ...account, model: { url, sha256 }, llamaCpp: { tag: "b9222", sha256: build } });
 * new HermesHost("studio", { ...account, hermes, config: { model: qwen.settings } });
 */
export class LocalModel extends Scope {
  /** The `config.model` of a Hermes on the same host. Whatever uses it waits for this resource. */
  readonly settings: pulumi.Output<Config>;

  constructor(name: string, args: LocalModelArgs, opts?: pulumi.CustomResourceOptions) {
    let settings: Config = {};
    const inputs = inputsFrom(name, args, schema, (spec, sshConfig) => {
      const machine = machineOf(spec);
      const items = localModel({ localModel: spec }, { machine, domain: spec.domain });
      settings = modelSettingsOf(spec, machine);
      return targetOf(name, spec, { scope: "local-model", machine, ...items }, sshConfig);
    });
    super("LocalModel", name, inputs, opts);
    this.settings = pulumi.all([this.urn, inputs.declared]).apply(() => settings);
  }
}
