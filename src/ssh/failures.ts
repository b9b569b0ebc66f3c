// The errors of both transports, ssh2 and the system's ssh, so that a failure reads the same with either.
import { FleetError, UnreachableError } from "../errors.js";
import { quote } from "../shell.js";
import type { Route } from "./connection.js";
import { userOf } from "./destination.js";

export type KeyFault = "unknown" | "changed" | "revoked";

export class UntrustedKeyError extends FleetError {
  constructor(
    readonly fault: KeyFault,
    readonly fingerprint: string,
    problem: string,
    next: string,
  ) {
    super(problem, next);
  }
}

/** A server with a trusted key did not let us in. */
export class LoginRefusedError extends FleetError {}

/** The arguments that make `ssh` take this route. */
export function sshArguments({ ssh, user, sshConfig }: Route): string[] {
  return [...(sshConfig ? ["-F", sshConfig] : []), ...(user && !userOf(ssh) ? ["-l", user] : []), ssh];
}

function sshCommand(route: Route): string {
  return `\`${["ssh", ...sshArguments(route)].map(quote).join(" ")}\``;
}

export function untrustedKey(route: Route, fault: KeyFault, name: string, fingerprint: string): FleetError {
  const compare = "compare that fingerprint with `ssh-keygen -lf` of the host's key in /etc/ssh, on the host itself";
  const { state, next } = {
    unknown: {
      state: "is not in known_hosts",
      next: `${compare}. If they match, run \`hermes-fleet trust\`, or accept the key in ${sshCommand(route)}.`,
    },
    changed: {
      state: "has changed, so this may be another machine",
      next: `${compare}. If they match, run \`hermes-fleet trust --replace-changed\`. \`ssh-keygen -R ${quote(name)}\` removes the old key from your own known_hosts.`,
    },
    revoked: { state: "is revoked", next: "give the host a new key, and put that one in known_hosts." },
  }[fault];
  const problem = `The host key of ${name} ${state}. It offered ${fingerprint}. Nothing was sent.`;
  return new UntrustedKeyError(fault, fingerprint, problem, next);
}

export function loginRefused(route: Route, reason: string): FleetError {
  return new LoginRefusedError(
    `The SSH login was refused: ${reason}`,
    `make ${sshCommand(route)} work without a prompt. A key with a passphrase must be in the agent (\`ssh-add\`).`,
  );
}

/** No key would help. */
export class AccountBarredError extends LoginRefusedError {}

export function accountBarred(route: Route, reason: string): FleetError {
  return new AccountBarredError(
    `The SSH login was refused after the key had been accepted: ${reason}`,
    `on a Mac, allow the account under System Settings > General > Sharing > Remote Login. Elsewhere, see whether it has expired or PAM bars it. Then try ${sshCommand(route)}.`,
  );
}

/** What sshd says, from 9.8, as it drops a connection. */
export const notAllowedNow = "Not allowed at this time";

export function penalised(reason: string): FleetError {
  return new FleetError(
    `The host's sshd is turning this machine away: ${reason}`,
    "wait, for up to ten minutes. OpenSSH does this after a few failed logins to any account (PerSourcePenalties), and when too many are in progress.",
  );
}

export function sshFailed(route: Route, reason: string): FleetError {
  return new FleetError(`ssh failed: ${reason}`, `make ${sshCommand(route)} work without a prompt.`);
}

export function cannotConnect(route: Route, reason: string): UnreachableError {
  return new UnreachableError(
    `Could not connect over SSH: ${reason}`,
    `check that the host is on, and that ${sshCommand(route)} reaches it.`,
  );
}

export function connectionLost(reason: string): UnreachableError {
  return new UnreachableError(`The SSH connection was lost: ${reason}`, "run the command again when the host is back.");
}

export function connectionClosed(): UnreachableError {
  return new UnreachableError("The connection was closed before the command ended.");
}
