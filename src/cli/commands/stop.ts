import { stop } from "../../operations/recover/stop.js";
import { askIfSeveral, recoverEach, reportOf, type RecoverOptions } from "../recovering.js";
import type { Report } from "../run.js";
import { selectForRescue } from "../selection.js";

export async function run(options: RecoverOptions): Promise<Report> {
  const selection = selectForRescue(options);
  await askIfSeveral("stop", selection, options);
  const hosts = await recoverEach(selection, options, stop);
  const report = reportOf(hosts);
  // A laptop that did not answer may be running its agent elsewhere.
  return hosts.some(({ status }) => status === "away") ? { ...report, exitCode: 1 } : report;
}
