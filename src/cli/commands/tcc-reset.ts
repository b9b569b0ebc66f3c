import { clientNames, clients, permissions, type Permission } from "../../../components/tcc/host/clients.js";
import { grantTitle } from "../../../components/tcc/host/grants.js";
import { FleetError } from "../../errors.js";
import { resetGrants } from "../../operations/grants.js";
import { hostBlock, plural } from "../../text.js";
import { confirm } from "../confirm.js";
import { eachMac, selectMacs } from "../each-mac.js";
import { hasFailed } from "../recovering.js";
import type { Options, Report } from "../run.js";

export async function run(
  options: Options & { grant?: Permission; yes?: boolean },
  [bundleId = ""]: string[],
): Promise<Report> {
  const client = clientNames.find((name) => clients[name].bundleId === bundleId);
  if (!client) {
    const ours = clientNames.flatMap((name) => clients[name].bundleId ?? []);
    throw new FleetError(`"${bundleId}" is not one of Hermes's apps.`, `name ${ours.join(" or ")}.`);
  }
  const macs = selectMacs(options);
  // A grant that is not seen to be stale may be working, and only a person can give it back.
  if (options.grant && !options.yes) {
    await confirm(`Clear ${permissions[options.grant].title} for ${bundleId} on ${plural(macs.hosts.length, "Mac")}?`);
  }
  const hosts = await eachMac(macs, options, async (host) => {
    const grants = await resetGrants(host, client, bundleId, options.grant);
    return { status: grants.length > 0 ? "cleared" : "no stale grant seen", grants };
  });
  const blocks = hosts.map((mac) => {
    const details = "problem" in mac ? [mac.problem] : mac.grants.map((one) => `${grantTitle(one)}: ${one.todo}.`);
    return hostBlock(mac.host, mac.status, details);
  });
  return { exitCode: hosts.some(hasFailed) ? 1 : 0, text: blocks.join("\n"), json: { hosts } };
}
