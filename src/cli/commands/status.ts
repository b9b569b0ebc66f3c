import { statusOf, type Status } from "../../converge/status/status.js";
import { hostBlock, tally } from "../../report/text.js";
import { eachHost } from "../each-host.js";
import type { Options, Report } from "../run.js";
import { select } from "../selection.js";

export async function run(options: Options): Promise<Report> {
  const hosts = await eachHost(select(options), options, statusOf);
  const statuses = hosts.map(({ status }) => status);
  return {
    exitCode: hosts.every(isWell) ? 0 : 1,
    text: [...hosts.map(describe), tally(statuses)].join("\n"),
    json: { hosts },
  };
}

function isWell({ status, findings }: Status): boolean {
  return (status === "serving" || status === "parked") && findings.every(({ level }) => level !== "failing");
}

function describe({ host, status, release, gateways, findings, problem }: Status): string {
  const reasons = gateways.map(({ service, reason }) => reason && `${service}: ${reason}`);
  return hostBlock(host, release ? `${status}, Hermes ${release}` : status, [
    ...reasons,
    ...findings.map(({ level, text }) => (level === "ok" ? text : `${level}: ${text}`)),
    problem,
  ]);
}
