import { targetsOf } from "../../../components/declare.js";
import { Secrets, sourcesIn } from "../../converge/index.js";
import { claimsOf, clashByValue } from "../../inventory/single-owner.js";
import { newApproval, type Approval } from "../../operations/approval/of-run.js";
import { readPlan } from "../../operations/approval/plan-file.js";
import { findProject } from "../../project.js";
import { printable } from "../../report/changes.js";
import { SecretResolver } from "../../secrets/resolve.js";
import { confirm, requireTerminal } from "../confirm.js";
import { rollOut, type RolloutOptions } from "../rollout.js";
import type { Report } from "../run.js";
import { select, type Selection } from "../selection.js";
import { remarksOn } from "./check.js";

export async function run(given: RolloutOptions & { plan?: string }): Promise<Report> {
  const saved = given.plan === undefined ? undefined : await readPlan(given.plan, findProject());
  const options = given.host || given.stack ? given : { ...given, ...saved?.filter };
  const selection = select(options);
  const { lines, warnings } = remarksOn(selection);
  for (const line of lines) console.error(printable(line));
  await requireSecrets(selection);
  const approval = saved ?? (options.yes ? undefined : await askForApproval(selection, options));
  const report = await rollOut("up", selection, options, approval);
  return { ...report, json: { ...report.json, warnings } };
}

async function askForApproval(selection: Selection, options: RolloutOptions): Promise<Approval> {
  requireTerminal();
  const approval = newApproval();
  console.error(printable((await rollOut("preview", selection, options, approval)).text));
  await confirm("Apply these changes?");
  return approval;
}

/** Each stack checks its own secrets, but by then an earlier stack has been changed. */
async function requireSecrets(selection: Selection): Promise<void> {
  const references = sourcesIn(targetsOf(selection)).flatMap((secret) => ("pulumi" in secret ? [] : { secret }));
  const secrets = await Secrets.resolve(references, selection.inventory);
  const { hosts, root } = selection.inventory;
  const problem = secrets.missing() ?? (await clashByValue(claimsOf(hosts), new SecretResolver(root)));
  if (problem) throw problem;
}
