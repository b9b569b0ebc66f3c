import { Host, routeTo } from "../../converge/host.js";
import { observeIdentified } from "../../converge/identity.js";
import { FleetError } from "../../errors.js";
import { sh } from "../../shell.js";
import { runAttached, type Forward } from "../../ssh/terminal.js";
import { plural } from "../../text.js";
import { eachHost } from "../each-host.js";
import type { Report } from "../run.js";
import { select } from "../selection.js";

export async function run({ forward = [] }: { forward?: Forward[] }, [name, ...args]: string[]): Promise<Report> {
  const selection = select({ host: [name!] });
  if (selection.hosts.length > 1) {
    const problem = `${name} matches ${plural(selection.hosts.length, "host")}.`;
    throw new FleetError(problem, "name one, or use `hermes-fleet exec -- hermes ...` for several.");
  }
  // An ordinary connection goes first, so that a wrong key or a wrong machine is refused in the usual words.
  const [found] = await eachHost(selection, { parallel: 1 }, async (target, controller) => {
    const wrapper = `${target.machine.home}/.local/bin/hermes`;
    const isInstalled = sh`[ -x ${wrapper} ]`;
    const observed = await observeIdentified(await Host.connect(target, controller), [{ script: isInstalled }]);
    if (!observed.succeeded(isInstalled)) {
      throw new FleetError(`${target.name} has no ${wrapper}.`, `run \`hermes-fleet up --host ${target.name}\`.`);
    }
    return { route: routeTo(target, controller.root), wrapper };
  });
  const line = sh`PATH=$HOME/.local/bin:$PATH; exec ${[found!.wrapper, ...args]}`;
  return { exitCode: await runAttached(found!.route, line, forward), text: "", json: {} };
}
