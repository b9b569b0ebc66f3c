import { grantTitle, type Grant } from "../../../components/tcc/host/grants.js";
import { grantsOn } from "../../operations/grants.js";
import { hostBlock, tally } from "../../text.js";
import { eachMac, selectMacs } from "../each-mac.js";
import { hasFailed } from "../recovering.js";
import type { Options, Report } from "../run.js";

export async function run(options: Options): Promise<Report> {
  const hosts = await eachMac(selectMacs(options), options, async (host) => {
    const grants = await grantsOn(host);
    return { status: verdictOn(grants), grants };
  });
  const statuses = hosts.map(({ status }) => status);
  const blocks = hosts.map((mac) =>
    hostBlock(mac.host, mac.status, "problem" in mac ? [mac.problem] : mac.grants.flatMap(describe)),
  );
  return {
    exitCode: statuses.includes("needs a person") ? 2 : hosts.some(hasFailed) ? 3 : 0,
    text: [...blocks, tally(statuses)].join("\n"),
    json: { hosts },
  };
}

function verdictOn(grants: Grant[]): "granted" | "needs a person" | "no grants declared" {
  if (grants.length === 0) return "no grants declared";
  return grants.some(({ todo }) => todo) ? "needs a person" : "granted";
}

function describe(grant: Grant): string[] {
  return [`${grantTitle(grant)}: ${grant.state}`, ...(grant.todo ? [`  Next: ${grant.todo}.`] : [])];
}
