// What `stop`, `start`, `restart` and `rollback` share. They use no engine, state or secret source.
import { Host } from "../converge/host.js";
import { statusOfError } from "../operations/host-status.js";
import type { RecoveryResult, RecoveryRequest } from "../operations/recover/recovery.js";
import { printable } from "../report/changes.js";
import { hostBlock } from "../text.js";
import { confirm } from "./confirm.js";
import { eachHost } from "./each-host.js";
import type { Progress } from "./progress.js";
import { hostsReport, type Options, type Report } from "./run.js";
import { selectForRescue, type Selection } from "./selection.js";

export interface RecoverOptions extends Options, RecoveryRequest {
  /** False with `--no-drain`. */
  drain?: boolean;
  yes?: boolean;
}

export interface Recovered {
  host: string;
  status: RecoveryResult["status"] | "failed" | "unreachable" | "away" | "not tried";
  notes: string[];
  problem?: string;
}

export const hasFailed = ({ status }: { status: string }): boolean => status === "failed" || status === "unreachable";

/** Selects the hosts, and asks before a command acts on several. */
export async function selectAndAsk(verb: string, options: RecoverOptions): Promise<Selection> {
  const selection = selectForRescue(options);
  const names = selection.hosts.map(({ name }) => name);
  if (options.yes || names.length < 2) return selection;
  const what = `${options.profile ? `profile ${options.profile} on ` : ""}${names.length} hosts: ${names.join(", ")}`;
  if (!process.stdin.isTTY) console.error(`This would ${verb} ${what}.`);
  await confirm(`Really ${verb} ${what}?`);
  return selection;
}

export function recoverEach(
  selection: Selection,
  options: RecoverOptions,
  work: (host: Host, request: RecoveryRequest) => Promise<RecoveryResult>,
  display?: Pick<Progress, "step" | "end">,
): Promise<Recovered[]> {
  const { profile, reason, partial, drain } = options;
  return eachHost(selection, options, async (target, controller): Promise<Recovered> => {
    const { name } = target;
    const progress = (doing: string): void =>
      display ? display.step(name, doing) : console.error(printable(`${name}: ${doing}`));
    let host: Host | undefined;
    try {
      host = await Host.connect(target, { ...controller, progress, overrides: drain === false ? ["drain"] : [] });
      const { status, notes } = await work(host, { profile, reason, partial });
      display?.end(name, status);
      return { host: name, status, notes: notes.map((note) => host!.redactor.text(note)) };
    } catch (error) {
      const failure = statusOfError(target, host?.redacted(error) ?? error, "failed", host !== undefined);
      const notes = failure.status === "away" ? ["nothing was done there; repeat this when it is back"] : [];
      display?.end(name, failure.status);
      return { host: name, ...failure, notes };
    }
  });
}

/** A command that found nothing to act on anywhere has failed: it is what a mistyped profile looks like. */
export function reportOf(hosts: Recovered[]): Report {
  const describe = ({ host, status, notes, problem }: Recovered): string =>
    hostBlock(host, status, [...notes, problem]);
  const failed = hosts.some(hasFailed) || hosts.every(({ status }) => status === "skipped");
  return hostsReport(hosts, describe, failed ? 1 : 0);
}
