import * as pulumi from "@pulumi/pulumi";
import type { HostResult } from "../../src/events.js";
import { canonical } from "../../src/hash.js";
import { declaredAsText, planFunction, type Inputs } from "../../src/pulumi/provider/inputs.js";
import { changeLines, printable, restartLine } from "../../src/report/changes.js";
import { hostBlock } from "../../src/text.js";

export type ScopeInputs = { [Key in keyof Inputs]: pulumi.Input<Inputs[Key]> };

/** One scope on one host: the single kind of resource behind every component. */
export class Scope extends pulumi.CustomResource {
  /** Why the declaration has not reached the host. Undefined once it has. */
  declare readonly pending: pulumi.Output<string | undefined>;

  constructor(type: string, name: string, inputs: ScopeInputs, opts?: pulumi.CustomResourceOptions) {
    const text = { host: onceKnown(inputs.host, canonical), declared: onceKnown(inputs.declared, declaredAsText) };
    super(`hermes-fleet:index:${type}`, name, { ...inputs, ...text, pending: undefined }, opts);
    // Once the engine has answered, the provider has seen what the state knows of this resource.
    if (pulumi.runtime.isDryRun())
      pulumi.all([pulumi.output(inputs), this.urn]).apply(([known]) => this.explain(known));
  }

  /** Adds to a preview what the engine's own diff cannot know: what really changes on the host, and what restarts. */
  private async explain(inputs: object): Promise<void> {
    const plan = (await pulumi.runtime.invoke(planFunction, inputs, { parent: this })) as HostResult;
    // What is simply added, the engine's diff has shown already.
    const news = plan.changes.filter(({ action, cause }) => action !== "add" || cause === "edited");
    const verdict = restartLine(plan);
    const details = [...news.flatMap(changeLines), ...plan.notes];
    if (verdict || details.length > 0)
      await pulumi.log.info(printable(hostBlock(plan.host, verdict ?? "no change", details)), this);
    if (plan.problem) await pulumi.log.warn(printable(`${plan.host}: ${plan.problem}`), this);
  }
}

/** `pulumi.output` would do, at the cost of a promise for every value inside. */
function onceKnown<Value, Text>(input: pulumi.Input<Value>, asText: (value: Value) => Text): pulumi.Input<Text> {
  return pulumi.Output.isInstance<Value>(input) ? input.apply(asText) : Promise.resolve(input as Value).then(asText);
}

/** A resource that failed under `--continue-on-error` shows it only by having outputs that are not known. */
export function succeeded(output: pulumi.Output<unknown>): Promise<boolean> {
  return (output as unknown as { isKnown: Promise<boolean> }).isKnown;
}
