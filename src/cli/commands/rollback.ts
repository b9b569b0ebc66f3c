import type { Host } from "../../converge/host.js";
import type { Done, Order } from "../../operations/recover/recovery.js";
import { rollback } from "../../operations/recover/rollback.js";
import { withdrawOrSay } from "../../operations/withdraw.js";
import { askIfSeveral, recoverEach, reportOf, type RecoverOptions } from "../recovering.js";
import type { Report } from "../run.js";
import { selectForRescue } from "../selection.js";

export async function run(options: RecoverOptions): Promise<Report> {
  const selection = selectForRescue(options);
  await askIfSeveral("roll back", selection, options);
  return reportOf(await recoverEach(selection, options, rollBackAndRevoke));
}

/** The rollback stands whether or not the account's token can be had, and whether or not Preloop answers. */
async function rollBackAndRevoke(host: Host, order: Order): Promise<Done> {
  const done = await rollback(host, order);
  const { name, preloop = {} } = host.target;
  for (const profile of done.ungoverned ?? []) {
    const enrolment = preloop[profile];
    const said = enrolment
      ? await withdrawOrSay([{ name, declared: { preloop: { [profile]: enrolment } } }], host.controller.root)
      : ["its Preloop token is revoked by the next apply"];
    done.notes.push(`profile ${profile} is no longer gated by Preloop`, ...said);
  }
  return done;
}
