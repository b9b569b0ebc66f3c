import { grantTitle, type Grant } from "../../../components/tcc/host/grants.js";
import { grantsOn } from "../../operations/grants.js";
import { hostBlock } from "../../text.js";
import { eachMac, selectMacs } from "../each-mac.js";
import { hasFailed } from "../recovering.js";
import { hostsReport, type Options, type Report } from "../run.js";

export async function run(options: Options): Promise<Report> {
  const hosts = await eachMac(selectMacs(options), options, async (host) => {
    const grants = await grantsOn(host);
    return { status: verdictOn(grants), grants };
  });
  const block = (mac: (typeof hosts)[number]): string =>
    hostBlock(mac.host, mac.status, "problem" in mac ? [mac.problem] : mac.grants.flatMap(describe));
  const needsPerson = hosts.some(({ status }) => status === "needs a person");
  return hostsReport(hosts, block, needsPerson ? 2 : hosts.some(hasFailed) ? 3 : 0);
}

function verdictOn(grants: Grant[]): "granted" | "needs a person" | "no grants declared" {
  if (grants.length === 0) return "no grants declared";
  return grants.some(({ todo }) => todo) ? "needs a person" : "granted";
}

function describe(grant: Grant): string[] {
  return [`${grantTitle(grant)}: ${grant.state}`, ...(grant.todo ? [`  Next: ${grant.todo}.`] : [])];
}
