import * as pulumi from "@pulumi/pulumi";
import type { HostResult } from "../../src/events.js";
import { planFunction, type Inputs } from "../../src/provider/inputs.js";
import { changeLines, printable, restartLine } from "../../src/report/changes.js";
import { hostBlock } from "../../src/text.js";

export type ScopeInputs = { [Key in keyof Inputs]: pulumi.Input<Inputs[Key]> };

/** One scope on one host: the single kind of resource behind every component. */
export class Scope extends pulumi.CustomResource {
  /** Why the declaration has not reached the host. Undefined once it has. */
  declare readonly pending: pulumi.Output<string | undefined>;

  constructor(type: string, name: string, inputs: ScopeInputs, opts?: pulumi.CustomResourceOptions) {
    super(`hermes-fleet:index:${type}`, name, { ...inputs, pending: undefined }, opts);
    if (pulumi.runtime.isDryRun()) pulumi.output(inputs).apply((known) => this.explain(known));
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

/** A resource that failed under `--continue-on-error` shows it only by having outputs that are not known. */
export function succeeded(output: pulumi.Output<unknown>): Promise<boolean> {
  return (output as unknown as { isKnown: Promise<boolean> }).isKnown;
}
