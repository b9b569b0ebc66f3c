import { statusOf } from "../../converge/status/status.js";
import { isWell, statusSheet, statusText } from "../../report/status.js";
import { eachHost } from "../each-host.js";
import type { Options, Report } from "../run.js";
import { select } from "../selection.js";

export async function run(options: Options): Promise<Report> {
  const hosts = await eachHost(select(options), options, statusOf);
  return { exitCode: hosts.every(isWell) ? 0 : 1, text: statusText(hosts), json: { hosts }, sheet: statusSheet(hosts) };
}
