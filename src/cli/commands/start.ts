import { start } from "../../operations/recover/start.js";
import { recoverEach, reportOf, type RecoverOptions } from "../recovering.js";
import type { Report } from "../run.js";
import { selectForRescue } from "../selection.js";

export async function run(options: RecoverOptions): Promise<Report> {
  return reportOf(await recoverEach(selectForRescue(options), options, start));
}
