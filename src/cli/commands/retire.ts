import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { backupsOf } from "../../../components/backups/host/program.js";
import { targetsOf } from "../../../components/declare.js";
import { Host, type Target } from "../../converge/index.js";
import { FleetError } from "../../errors.js";
import { statusOfError } from "../../operations/host-status.js";
import { credentialLines, credentialsOf, nextSteps } from "../../operations/leave/credentials.js";
import { retire, type Retired } from "../../operations/leave/retire.js";
import { usesIn } from "../../operations/secrets/uses.js";
import { dropFromState, recordedHosts } from "../../pulumi/engine/state.js";
import { strictOwnerCheck } from "../../pulumi/provider/owners.js";
import { printable } from "../../report/changes.js";
import { hostBlock } from "../../text.js";
import { didYouMean } from "../../wording.js";
import { confirm } from "../confirm.js";
import { eachHost } from "../each-host.js";
import type { Report } from "../run.js";
import { select } from "../selection.js";

interface RetireOptions {
  erase?: boolean;
  to?: string;
  yes?: boolean;
}

export async function run({ erase = false, to, yes }: RetireOptions, [name = ""]: string[]): Promise<Report> {
  const { inventory } = select({});
  const entry = inventory.hosts.find((host) => host.name === name);
  if (!entry) {
    const names = inventory.hosts.map((host) => host.name);
    throw new FleetError(
      `The inventory has no host "${name}"${didYouMean(name, names) || "."}`,
      "a host must be declared while it is retired. For a dead machine, run `hermes-fleet forget`.",
    );
  }
  const selection = { inventory, hosts: [entry] };
  const [target] = targetsOf(selection) as [Target];
  const folder = resolve(to ?? join(homedir(), "hermes-fleet-retired"), name);
  if (!yes) await confirm(printable(question(target, folder, erase)));

  const result: Retired = { done: [], undeclared: [], remaining: [] };
  const request = { to: folder, erase, recipients: entry.spec.backups?.recipients ?? [] };
  const progress = (doing: string): void => console.error(printable(`${name}: ${doing}`));
  const [failure] = await eachHost(selection, { parallel: 1 }, async (_, controller) => {
    let host: Host | undefined;
    try {
      host = await Host.connect(target, { ...controller, progress, checkOwner: strictOwnerCheck(inventory.root) });
      await retire(host, request, result);
    } catch (error) {
      return host?.redacted(error) ?? error;
    }
  });
  if (!failure) result.done.push(...(await leaveState(inventory.root, name)));

  const credentials = credentialsOf(name, usesIn(target), inventory);
  if (result.undeclared.length > 0) credentials.push({ places: result.undeclared, sharedWith: [] });
  const { status, problem } = failure
    ? statusOfError(target, failure, "failed", true)
    : { status: "retired", problem: undefined };
  const { done, fetchedTo, restFetchedTo, remaining } = result;
  return {
    exitCode: failure ? 1 : 0,
    text: hostBlock(name, status, [
      fetchedTo && `the last backup is verified, and in ${fetchedTo}`,
      fetchedTo || failure ? undefined : "it had no data to back up",
      restFetchedTo && `what it leaves out is in ${restFetchedTo}`,
      ...done,
      problem,
      status === "unreachable" ? `If it is gone for good, run \`hermes-fleet forget ${name}\`.` : undefined,
      remaining.length > 0 ? "The agent's data may still hold secrets of ours, which --erase deletes:" : undefined,
      ...remaining.map((path) => `  ${path}`),
      ...credentialLines(credentials),
      ...(failure ? [] : nextSteps(name, credentials, inventory)),
    ]),
    json: { hosts: [{ host: name, status, done, fetchedTo, restFetchedTo, remaining, credentials, problem }] },
  };
}

export function question(target: Target, folder: string, erase: boolean): string {
  const { home } = backupsOf({ target });
  const erasure =
    `It also fetches what that leaves out: excluded paths, checkpoints, earlier archives, kept restores and saved copies. It then deletes ${home} and all of those for good. ` +
    "Not fetched are downloads, our services' logs, and folders named node_modules, venv, .venv or .cache.";
  return [
    `This stops the agents on ${target.name} (${target.login.ssh}), and fetches a last backup to ${folder}.`,
    erase ? erasure : "Their data stays.",
    `Retire ${target.name}?`,
  ].join("\n");
}

/**
 * Drops the host from Pulumi's state, so that no later run needs it. The host is retired whether or not the backend
 * answers.
 */
async function leaveState(root: string, name: string): Promise<string[]> {
  try {
    const records = (await recordedHosts(root)).filter(({ inputs }) => inputs.host.name === name);
    for (const record of records) await dropFromState(root, record);
    return records.map(({ stack }) => `dropped it from stack ${stack}`);
  } catch (error) {
    if (!(error instanceof FleetError)) throw error;
    return [`it may still be in its stack, so run \`hermes-fleet forget ${name}\` later: ${error.problem}`];
  }
}
