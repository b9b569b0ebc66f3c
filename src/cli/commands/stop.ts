import { stop } from "../../recover/stop.js";
import { askIfSeveral, recoverEach, reportOf, type RecoverOptions } from "../recovering.js";
import type { Report } from "../run.js";
import { selectForRescue } from "../selection.js";

export async function run(options: RecoverOptions): Promise<Report> {
  const selection = selectForRescue(options);
  await askIfSeveral("stop", selection, options);
  return reportOf(await recoverEach(selection, options, stop));
}
