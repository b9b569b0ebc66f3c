import { FleetError } from "../../errors.js";
import { defaultProfile, profileNamePattern } from "../../hermes/profile-folders.js";
import { erase } from "../../operations/leave/erase-profile.js";
import { strictOwnerCheck } from "../../pulumi/provider/owners.js";
import { hostBlock, tally } from "../../text.js";
import { listed } from "../../wording.js";
import { confirm, requireTerminal } from "../confirm.js";
import { eachHost } from "../each-host.js";
import type { Options, Report } from "../run.js";
import { select } from "../selection.js";

export async function run(options: Options & { yes?: boolean }, [profile = ""]: string[]): Promise<Report> {
  if (profile === defaultProfile) throw new FleetError("The default profile is the whole home, and is never erased.");
  if (!profileNamePattern.test(profile)) throw new FleetError(`${JSON.stringify(profile)} is not a profile's name.`);
  if (!options.host)
    throw new FleetError("Erasing cannot be undone, so it needs to be told where.", "add --host NAME.");
  const selection = select(options);
  const declaring = selection.hosts.filter(({ spec }) => Object.hasOwn(spec.profiles, profile));
  const namesOf = (hosts: { name: string }[]): string =>
    listed(
      hosts.map(({ name }) => name),
      "and",
    );
  if (declaring.length > 0) {
    const problem = `Profile ${profile} is still in the inventory for ${namesOf(declaring)}.`;
    throw new FleetError(problem, "remove it there, apply, and then erase it.");
  }
  if (!options.yes) {
    requireTerminal();
    await confirm(`Erase the memories and history of profile ${profile} on ${namesOf(selection.hosts)}, for good?`);
  }

  const checkOwner = strictOwnerCheck(selection.inventory.root);
  const hosts = await eachHost(selection, options, (target, controller) =>
    erase(profile, target, { ...controller, checkOwner }),
  );
  const statuses = hosts.map(({ status }) => status);
  return {
    exitCode: statuses.every((status) => status === "erased") ? 0 : 1,
    text: [...hosts.map(({ host, status, problem }) => hostBlock(host, status, [problem])), tally(statuses)].join("\n"),
    json: { profile, hosts },
  };
}
