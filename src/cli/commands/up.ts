import { targetsOf } from "../../../components/declare.js";
import { Secrets, sourcesIn } from "../../converge/index.js";
import { claimsOf, clashByValue } from "../../inventory/single-owner.js";
import { newApproval } from "../../operations/approval/of-run.js";
import { readPlan } from "../../operations/approval/plan-file.js";
import { findProject } from "../../project.js";
import type { Connections } from "../../pulumi/stack-runner.js";
import { printable } from "../../report/changes.js";
import { forgetSecretFiles, SecretResolver } from "../../secrets/resolve.js";
import type { ConnectionPool } from "../../ssh/pool.js";
import { confirm, requireTerminal } from "../confirm.js";
import { rollOut, type RolloutOptions } from "../rollout.js";
import type { Report } from "../run.js";
import { select, type Selection } from "../selection.js";
import { remarksOn } from "./check.js";

export async function run(given: RolloutOptions & { plan?: string }): Promise<Report> {
  const saved = given.plan === undefined ? undefined : await readPlan(given.plan, findProject());
  const options = given.host || given.stack ? given : { ...given, ...saved?.filter };
  const selection = select(options);
  const { lines, warnings } = remarksOn(selection);
  for (const line of lines) console.error(printable(line));
  await requireSecrets(selection);
  const report = await (saved || options.yes
    ? rollOut("up", selection, options, { approval: saved })
    : askAndApply(selection, options));
  return { ...report, json: { ...report.json, warnings } };
}

async function askAndApply(selection: Selection, options: RolloutOptions): Promise<Report> {
  requireTerminal();
  // No more than `--parallel` hosts stay connected while the prompt waits.
  const connections: Connections | undefined = selection.hosts.length <= options.parallel ? new Map() : undefined;
  const session = { approval: newApproval(), connections };
  const eachPool = (work: (pool: ConnectionPool) => Promise<void>): Promise<unknown> =>
    Promise.all([...(connections?.values() ?? [])].map(work));
  try {
    console.error(printable((await rollOut("preview", selection, options, session)).text));
    await confirm("Apply these changes?");
    // What was edited meanwhile is read again, so that the apply can refuse it by name.
    forgetSecretFiles();
    const current = select(options);
    await Promise.all([requireSecrets(current), eachPool((pool) => pool.dropDead())]);
    return await rollOut("up", current, options, session);
  } finally {
    await eachPool((pool) => pool.close());
  }
}

/** Each stack checks its own secrets, but by then an earlier stack has been changed. */
async function requireSecrets(selection: Selection): Promise<void> {
  const references = sourcesIn(targetsOf(selection)).flatMap((secret) => ("pulumi" in secret ? [] : { secret }));
  const secrets = await Secrets.resolve(references, selection.inventory);
  const { hosts, root } = selection.inventory;
  const problem = secrets.missing() ?? (await clashByValue(claimsOf(hosts), new SecretResolver(root)));
  if (problem) throw problem;
}
