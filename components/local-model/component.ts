import type * as pulumi from "@pulumi/pulumi";
import type { ConfigValue, LocalModelArgs } from "../resource/args.generated.js";
import { argsSchema, fromArgs } from "../resource/from-args.js";
import type { OrHost } from "../resource/host.js";
import { Scope } from "../resource/scope.js";
import { checkDomain, domainSchema } from "../service/render.js";
import { checkEngine } from "./check.js";
import { modelSettingsOf } from "./point-hermes.js";
import { localModel } from "./render.js";
import { baseUrlOf, localModelSchema } from "./schema.js";

const shape = { ...localModelSchema.shape, domain: domainSchema };
const schema = argsSchema(shape, checkDomain, (spec, refuse) => checkEngine(spec, spec.platform, refuse));

/**
 * Serves a model on a host's loopback, with llama.cpp or MLX. It changes no Hermes: give `settings` to one.
 * @example
 * const qwen = new LocalModel("qwen", { ...account, model: { url, sha256 }, llamaCpp: { tag: "b9222", sha256: build } });
 * new HermesHost("studio", { host: qwen, hermes, config: { model: qwen.settings } });
 */
export class LocalModel extends Scope {
  /** @internal */
  static readonly schema = schema;
  /** The `config.model` of a Hermes on the same host. Whatever uses it waits for this resource. */
  readonly settings: pulumi.Output<Record<string, ConfigValue>>;
  /** The base URL of its OpenAI-compatible API, on the host's loopback. */
  readonly apiUrl: pulumi.Output<string>;

  constructor(name: string, args: OrHost<LocalModelArgs>, opts?: pulumi.CustomResourceOptions) {
    const rendered = fromArgs(name, args, schema, (spec, machine) => {
      const items = localModel({ localModel: spec }, { machine, domain: spec.domain });
      return { scope: "local-model", ...items };
    });
    super("LocalModel", name, rendered, opts);
    const result = this.once(rendered);
    this.settings = result.apply(
      ({ spec, host }) => modelSettingsOf(spec, host.machine) as Record<string, ConfigValue>,
    );
    this.apiUrl = result.apply(({ spec }) => baseUrlOf(spec));
  }
}
