import * as pulumi from "@pulumi/pulumi";
import type { HostResult } from "../../src/events.js";
import { canonical } from "../../src/hash.js";
import { declaredAsText, planFunction, type Inputs } from "../../src/pulumi/provider/inputs.js";
import { printable, restartLine } from "../../src/report/changes.js";
import { changeEntries } from "../../src/report/preview.js";
import { entriesOf, entryLines } from "../../src/report/sheet.js";
import { hostBlock } from "../../src/text.js";
import type { Host } from "./host.js";

/** @internal */
export type ScopeInputs = { [Key in keyof Inputs]: pulumi.Input<Inputs[Key]> };

/** @internal */
export interface Result<Spec> extends Pick<Inputs, "host" | "declared"> {
  spec: Spec;
}

/**
 * A resource's inputs for the provider, what its outputs are made from, and its place among the other resources.
 * @internal
 */
export interface Rendered<Spec = unknown> {
  inputs: ScopeInputs;
  result: pulumi.Input<Result<Spec>>;
  host?: Host;
  hostArgs: Record<string, unknown>;
}

/** One scope on one host: the single kind of resource behind every component. */
export class Scope extends pulumi.CustomResource implements Host {
  /** Why the declaration has not reached the host. Undefined once it has. */
  declare readonly pending: pulumi.Output<string | undefined>;
  // With `#`, a program that exports the resource does not export these.
  readonly #rendered: Rendered;

  /** @internal */
  constructor(type: string, name: string, rendered: Rendered, opts?: pulumi.CustomResourceOptions) {
    const { inputs, host } = rendered;
    const whole = onceKnown(inputs.declared, declaredAsText);
    const text = {
      host: onceKnown(inputs.host, canonical),
      declared: onceKnown(whole, ({ declared }) => declared),
      settings: onceKnown(whole, ({ settings }) => settings),
    };
    const options = host ? pulumi.mergeOptions(opts, { dependsOn: host }) : opts;
    super(`hermes-fleet:index:${type}`, name, { ...inputs, ...text, pending: undefined }, options);
    this.#rendered = rendered;
    // Once the engine has answered, the provider has seen what the state knows of this resource.
    if (pulumi.runtime.isDryRun())
      pulumi.all([pulumi.output(inputs), this.urn]).apply(([known]) => this.explain(known));
  }

  /** The names of its systemd units, or the labels of its launchd jobs. */
  get services(): pulumi.Output<string[]> {
    return this.once(this.#rendered).apply(({ declared }) => Object.keys(declared.services ?? {}));
  }

  hostArgs(): Record<string, unknown> {
    return this.#rendered.hostArgs;
  }

  /**
   * The source of outputs. It is known in a preview and not stored in the state; its users wait for this resource.
   * @internal
   */
  protected once<Spec>({ result }: Rendered<Spec>): pulumi.Output<Result<Spec>> {
    return this.urn.apply(() => result as Result<Spec>);
  }

  /** Adds to a preview what the engine's own diff cannot know: what really changes on the host, and what restarts. */
  private async explain(inputs: object): Promise<void> {
    const plan = (await pulumi.runtime.invoke(planFunction, inputs, { parent: this })) as HostResult;
    const verdict = restartLine(plan);
    const details = [...entriesOf({ entries: changeEntries(plan.changes) }).flatMap(entryLines), ...plan.notes];
    if (verdict || details.length > 0)
      await pulumi.log.info(printable(hostBlock(plan.host, verdict ?? "no change", details)), this);
    if (plan.problem) await pulumi.log.warn(printable(`${plan.host}: ${plan.problem}`), this);
  }
}

/** `pulumi.output` would do, at the cost of a promise for every value inside. */
function onceKnown<Value, Text>(input: pulumi.Input<Value>, asText: (value: Value) => Text): pulumi.Input<Text> {
  return pulumi.Output.isInstance<Value>(input) ? input.apply(asText) : Promise.resolve(input as Value).then(asText);
}

/**
 * The SDK's serializer is its only public way to ask this, since `apply` is never called for an unknown value.
 * @internal
 */
export async function isKnown(input: pulumi.Input<unknown>): Promise<boolean> {
  return (await pulumi.runtime.serializeProperty("isKnown", input)) !== pulumi.runtime.unknownValue;
}

/**
 * A resource that failed under `--continue-on-error` shows it only by having outputs that are not known.
 * @internal
 */
export const succeeded = isKnown;
