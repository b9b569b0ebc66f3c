import { machineOf } from "../../../components/spec/account.js";
import { printable } from "../../report/changes.js";
import { LOCAL } from "../../ssh/destination.js";
import { knownHostsFile } from "../../ssh/routes.js";
import { trustKeys, type KeyFinding, type TrustRequest } from "../../ssh/trust.js";
import { hostBlock, tally } from "../../text.js";
import { confirm } from "../confirm.js";
import type { Options, Report } from "../run.js";
import { select } from "../selection.js";

export async function run(options: Options & { yes?: boolean; replaceChanged?: boolean }): Promise<Report> {
  const { inventory, hosts } = select(options);
  const { root, sshConfig } = inventory;
  const logins = hosts.flatMap(({ name, spec }) =>
    [{ ssh: spec.ssh, user: machineOf(spec).user }, ...(spec.admin ? [{ ssh: spec.admin }] : [])]
      .filter(({ ssh }) => ssh !== LOCAL)
      .map((route) => ({ host: name, route: { ...route, sshConfig }, mayBeAway: spec.mayBeAway })),
  );
  const { keys, problems, away } = await trustKeys({ ...options, root, logins, approve: approval(options) });

  const statuses = keys.map(({ status }) => status);
  const isWritten = statuses.some((status) => status !== "kept" && status !== "changed");
  const hasChanged = statuses.includes("changed");
  const lines = [
    ...keyTable(keys),
    ...problems.map(({ host, problem }) => hostBlock(host, "not trusted", [problem])),
    ...away.map((host) => `${host}: away, so its key was not seen`),
    keys.length > 0 ? `Keys: ${tally(statuses)}.` : "No keys were seen.",
    hasChanged && "A changed key is replaced only with --replace-changed.",
    isWritten && `Commit ${knownHostsFile}, so that your team and CI trust the same keys.`,
  ];
  return {
    exitCode: problems.length > 0 || hasChanged ? 1 : 0,
    text: lines.filter(Boolean).join("\n"),
    json: { keys, problems, away },
  };
}

export function approval({ yes }: { yes?: boolean }): TrustRequest["approve"] {
  return async (keys) => {
    if (yes) return;
    const advice = "Compare each with `ssh-keygen -lf /etc/ssh/ssh_host_*_key.pub` on the machine itself.";
    console.error(printable([...keyTable(keys), advice].join("\n")));
    await confirm(`Add ${keys.length === 1 ? "this key" : `these ${keys.length} keys`} to ${knownHostsFile}?`);
  };
}

export function keyTable(keys: KeyFinding[]): string[] {
  const width = Math.max(...keys.map(({ name }) => name.length));
  return keys.map(({ status, name, type, fingerprint, hosts }) => {
    const users = hosts.length > 3 ? `${hosts.length} hosts` : hosts.join(", ");
    return `${status.padEnd(8)}  ${name.padEnd(width)}  ${fingerprint}  ${type}  (${users})`;
  });
}
