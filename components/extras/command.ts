import { createRequire } from "node:module";
import { join } from "node:path";
import type { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { stillDiffers } from "../../src/operations/still-differs.js";
import { jobFormat, type Answer, type Job, type Subject } from "../../src/pulumi/installer/job.js";
import type { HostOutcome } from "../../src/pulumi/members.js";
import { installerFunction } from "../../src/pulumi/provider/inputs.js";
import { changeLines, printable } from "../../src/report/changes.js";
import { programError } from "../resource/program-error.js";
import { succeeded, type ScopeInputs } from "../resource/scope.js";

// The script is resolved by package name, because a path stored in the state would be valid on one machine only.
const interpreter = [
  ...["node", "--input-type=module", "--eval"],
  'await import(new URL("bin/hermes-fleet-installer.js", import.meta.resolve("hermes-fleet/package.json")))',
];

export interface InstallerCommand {
  resource: pulumi.CustomResource;
  /** Reads the host back once the engine is done with the command. */
  outcome: () => Promise<HostOutcome>;
}

/** One installer as a `local.Command`, which is sent to the engine once `turn` has come. */
export function installerCommand(
  name: string,
  inputs: ScopeInputs,
  turn: pulumi.Input<HostOutcome>,
  opts: pulumi.CustomResourceOptions & { parent: pulumi.Resource },
): InstallerCommand {
  const isPreview = pulumi.runtime.isDryRun();
  let asked: { subject: Subject; answer: Answer } | undefined;
  const ask = (subject: Subject): Promise<Answer> =>
    pulumi.runtime.invoke(installerFunction, { ...subject, isPreview }, { parent: opts.parent }) as Promise<Answer>;

  const stdin = pulumi.all([pulumi.output(inputs), pulumi.output(turn)]).apply(async ([known, { pending }]) => {
    const subject = { ...known, stack: pulumi.getStack() };
    const answer = pending ? { problem: pending } : await ask(subject);
    asked = { subject, answer };
    if (isPreview && answer.change) {
      await pulumi.log.info(printable(`${subject.host.name}: ${changeLines(answer.change).join("\n")}`), opts.parent);
    }
    return JSON.stringify({ format: jobFormat, ...subject, run: answer.run } satisfies Job, null, 1);
  });
  // The command's `triggers` option is not used: it replaces the resource, which would run `delete` last.
  const args = { interpreter, create: "create", update: "update", delete: "delete", stdin, logging: "stderr" } as const;
  const resource = new (commandClass())(name, args, opts);

  async function outcome(): Promise<HostOutcome> {
    if (!(await succeeded(resource.stdout))) return { failed: true };
    const { subject, answer } = asked!;
    const { change, problem } = answer.run && (answer.change || answer.problem) ? await ask(subject) : answer;
    return { pending: problem ?? (change && stillDiffers("its run", change).message) };
  }
  return { resource, outcome };
}

/** Loads @pulumi/command from the project. As our own dependency, it would make every user download its plugin. */
function commandClass(): typeof local.Command {
  const require = createRequire(join(process.cwd(), "index.js"));
  try {
    require.resolve("@pulumi/command");
  } catch {
    throw programError(
      "Installers need the package @pulumi/command, which this project does not have.\n  Next: run `npm install @pulumi/command`.",
    );
  }
  return (require("@pulumi/command") as { local: typeof local }).local.Command;
}
