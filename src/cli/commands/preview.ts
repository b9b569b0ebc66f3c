import { newApproval } from "../../operations/approval/of-run.js";
import { writePlan } from "../../operations/approval/plan-file.js";
import { rollOut, type RolloutOptions } from "../rollout.js";
import type { Report } from "../run.js";
import { select } from "../selection.js";

export async function run(options: RolloutOptions & { out?: string }): Promise<Report> {
  const { out, host, stack } = options;
  const selection = select(options);
  const approval = out === undefined ? undefined : newApproval();
  const report = await rollOut("preview", selection, options, { approval });
  if (!approval) return report;
  await writePlan(out!, selection.inventory.root, { ...approval, filter: { host, stack } });
  console.error(`Saved the plan. To apply it, run: hermes-fleet up --plan ${out}`);
  return report;
}
