// Rules that no host can break alone. To add one, write a function and put it in `checks`.
import type { HostSpec } from "../../components/host-spec.js";
import { userOf } from "../ssh/destination.js";

interface Host {
  name: string;
  spec: HostSpec;
}

/** Blames a dotted key of one host. The loader finds the line that set it. */
type Report = (host: string, key: string, message: string) => void;

/** Sees every host whose spec is valid. There may be 10,000, so it indexes them rather than comparing pairs. */
type Check = (hosts: readonly Host[], report: Report) => void;

export const checks: readonly Check[] = [oneHostPerAccount];

/** Two hosts in one account would overwrite each other's files and services. */
function oneHostPerAccount(hosts: readonly Host[], report: Report): void {
  const owners = new Map<string, string>();
  for (const { name, spec } of hosts) {
    const account = accountOf(spec);
    const owner = owners.get(account);
    if (owner === undefined) owners.set(account, name);
    else report(name, "ssh", `is the same machine and user as host ${owner}; give each host an account of its own`);
  }
}

function accountOf({ ssh, user }: HostSpec): string {
  return `${userOf(ssh) ?? user}@${ssh.replace(/^(ssh:\/\/)?(.*@)?/, "").toLowerCase()}`;
}
