import { FleetError } from "../../errors.js";
import { defaultProfile, profileNamePattern } from "../../hermes/profile-folders.js";
import { erase } from "../../operations/leave/erase-profile.js";
import { strictOwnerCheck } from "../../pulumi/provider/owners.js";
import { hostBlock } from "../../text.js";
import { listed } from "../../wording.js";
import { confirm } from "../confirm.js";
import { eachHost } from "../each-host.js";
import { hostsReport, type Options, type Report } from "../run.js";
import { select } from "../selection.js";

export async function run(options: Options & { yes?: boolean }, [profile = ""]: string[]): Promise<Report> {
  if (profile === defaultProfile) throw new FleetError("The default profile is the whole home, and is never erased.");
  if (!profileNamePattern.test(profile)) throw new FleetError(`${JSON.stringify(profile)} is not a profile's name.`);
  if (!options.host)
    throw new FleetError("Erasing cannot be undone, so it needs to be told where.", "add --host NAME.");
  const selection = select(options);
  const declaring = selection.hosts.filter(({ spec }) => Object.hasOwn(spec.profiles, profile)).map(({ name }) => name);

  if (declaring.length > 0) {
    const problem = `Profile ${profile} is still in the inventory for ${listed(declaring, "and")}.`;
    throw new FleetError(problem, "remove it there, apply, and then erase it.");
  }
  if (!options.yes) {
    const names = selection.hosts.map(({ name }) => name);
    await confirm(`Erase the memories and history of profile ${profile} on ${listed(names, "and")}, for good?`);
  }

  const checkOwner = strictOwnerCheck(selection.inventory.root);
  const hosts = await eachHost(selection, options, (target, controller) =>
    erase(profile, target, { ...controller, checkOwner }),
  );
  const exitCode = hosts.every(({ status }) => status === "erased") ? 0 : 1;
  const report = hostsReport(hosts, ({ host, status, problem }) => hostBlock(host, status, [problem]), exitCode);
  return { ...report, json: { profile, hosts } };
}
