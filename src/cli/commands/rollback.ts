import type { Host } from "../../converge/host.js";
import type { RecoveryResult, RecoveryRequest } from "../../operations/recover/recovery.js";
import { rollback } from "../../operations/recover/rollback.js";
import { withdrawOrSay } from "../../operations/withdraw.js";
import { recoverEach, reportOf, selectAndAsk, type RecoverOptions } from "../recovering.js";
import type { Report } from "../run.js";

export async function run(options: RecoverOptions): Promise<Report> {
  return reportOf(await recoverEach(await selectAndAsk("roll back", options), options, rollBackAndRevoke));
}

/** The rollback still succeeds if the account's token is unavailable or Preloop does not answer. */
async function rollBackAndRevoke(host: Host, request: RecoveryRequest): Promise<RecoveryResult> {
  const done = await rollback(host, request);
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
