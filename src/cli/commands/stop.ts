import { stop } from "../../operations/recover/stop.js";
import { recoverEach, reportOf, selectAndAsk, type RecoverOptions } from "../recovering.js";
import type { Report } from "../run.js";

export async function run(options: RecoverOptions): Promise<Report> {
  const hosts = await recoverEach(await selectAndAsk("stop", options), options, stop);
  const report = reportOf(hosts);
  // A laptop that did not answer may be running its agent elsewhere.
  return hosts.some(({ status }) => status === "away") ? { ...report, exitCode: 1 } : report;
}
