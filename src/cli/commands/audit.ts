import { auditOf, compareAudits, type Audit } from "../../operations/audit/audit.js";
import { auditSheet, auditText } from "../../report/audit.js";
import { monitorAudit } from "../../report/monitoring.js";
import { eachHost } from "../each-host.js";
import type { Options, Report } from "../run.js";
import { select } from "../selection.js";

export async function run(options: Options): Promise<Report> {
  const hosts = compareAudits(await eachHost(select(options), options, auditOf));
  const has = (...statuses: Audit["status"][]): boolean => hosts.some(({ status }) => statuses.includes(status));
  return {
    exitCode: has("findings") ? 2 : has("unreachable", "unchecked") ? 3 : 0,
    text: auditText(hosts),
    json: { hosts },
    sheet: auditSheet(hosts),
    monitored: monitorAudit(hosts),
  };
}
