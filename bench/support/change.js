// One change, made by hermes-fleet and then by pyinfra on the same hosts.
import assert from "node:assert/strict";
import { commitAll } from "../../test/support/repository.js";
import { changingUp } from "./commands.js";
import { filesOn, putBack, runningUnits, survey } from "./work.js";

/**
 * Times both tools on the change that `edit` declares, which `restarts` every running gateway or none. They must leave
 * the same files, so the hosts end as hermes-fleet last applied them, and no wipe is needed between rounds.
 */
export async function changeWithBoth({ lab, samples, project, pyinfra }, name, { edit, restarts }) {
  async function take(tool, apply) {
    const before = await survey(lab);
    await samples.take(`${name}: ${tool}`, apply);
    const { holdings, runs } = await survey(lab);
    const started = runs.filter((run) => !before.runs.includes(run)).length;
    const due = restarts ? runningUnits.length * lab.hosts.length : 0;
    assert.equal(started, due, `${tool} restarted ${started} gateways, not ${due}`);
    holdings.forEach((now, index) => assert.notEqual(now, before.holdings[index], `${tool} left a host as it was`));
    return holdings;
  }

  const oldFiles = await filesOn(lab.hosts[0]);
  edit();
  commitAll(project.root);
  const ours = await take("hermes-fleet", () => changingUp(project));

  const newFiles = await filesOn(lab.hosts[0]);
  pyinfra.want(newFiles);
  await putBack(lab, Object.fromEntries(Object.entries(oldFiles).filter(([path, text]) => text !== newFiles[path])));
  assert.deepEqual(await take("pyinfra", () => pyinfra.apply()), ours, "pyinfra left the hosts in another state");
}
