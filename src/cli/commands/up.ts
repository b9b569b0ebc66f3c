import { targetsOf } from "../../../components/declare.js";
import { Secrets, sourcesIn, type Override } from "../../converge/index.js";
import { claimsOf, clashByValue } from "../../inventory/single-owner.js";
import { printable } from "../../report/changes.js";
import { SecretResolver } from "../../secrets/resolve.js";
import { confirm, requireTerminal } from "../confirm.js";
import { rollOut } from "../rollout.js";
import type { Options, Report } from "../run.js";
import { select, type Selection } from "../selection.js";

export async function run(options: Options & { yes?: boolean } & Record<Override, boolean>): Promise<Report> {
  const overrides = (["drain", "canaries", "backup"] as const).filter((safeguard) => !options[safeguard]);
  const selection = select(options);
  await requireSecrets(selection);
  if (!options.yes) {
    requireTerminal();
    console.error(printable((await rollOut("preview", selection, options, overrides)).text));
    await confirm("Apply these changes?");
  }
  return rollOut("up", selection, options, overrides);
}

/** Each stack checks its own secrets, but by then an earlier stack has been changed. */
async function requireSecrets(selection: Selection): Promise<void> {
  const references = sourcesIn(targetsOf(selection)).flatMap((secret) => ("pulumi" in secret ? [] : { secret }));
  const secrets = await Secrets.resolve(references, selection.inventory);
  const { hosts, root } = selection.inventory;
  const problem = secrets.missing() ?? (await clashByValue(claimsOf(hosts), new SecretResolver(root)));
  if (problem) throw problem;
}
