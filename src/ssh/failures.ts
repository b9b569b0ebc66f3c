// The direct route and the system's ssh fail in the same words.
import { FleetError, UnreachableError } from "../errors.js";
import { quote } from "../shell.js";
import type { Route } from "./connection.js";
import { userOf } from "./destination.js";

export type KeyFault = "unknown" | "changed" | "revoked";

/** The arguments that make `ssh` take this route. */
export function sshArguments({ ssh, user, sshConfig }: Route): string[] {
  return [...(sshConfig ? ["-F", sshConfig] : []), ...(user && !userOf(ssh) ? ["-l", user] : []), ssh];
}

function byHand(route: Route): string {
  return `\`${["ssh", ...sshArguments(route)].map(quote).join(" ")}\``;
}

export function untrustedKey(route: Route, fault: KeyFault, name: string, fingerprint: string): FleetError {
  const compare = "compare that fingerprint with `ssh-keygen -lf` of the host's key in /etc/ssh, on the host itself";
  const accept = `run ${byHand(route)} once and accept the key`;
  const { state, next } = {
    unknown: { state: "is not in known_hosts", next: `${compare}. If they match, ${accept}.` },
    changed: {
      state: "has changed, so this may be another machine",
      next: `${compare}. If they match, remove the old key with \`ssh-keygen -R ${quote(name)}\`, then ${accept}.`,
    },
    revoked: { state: "is revoked", next: "give the host a new key, and put that one in known_hosts." },
  }[fault];
  return new FleetError(`The host key of ${name} ${state}. It offered ${fingerprint}. Nothing was sent.`, next);
}

export function loginRefused(route: Route, reason: string): FleetError {
  return new FleetError(
    `The SSH login was refused: ${reason}`,
    `make ${byHand(route)} work without a prompt. A key with a passphrase must be in the agent (\`ssh-add\`).`,
  );
}

export function sshFailed(route: Route, reason: string): FleetError {
  return new FleetError(`ssh failed: ${reason}`, `make ${byHand(route)} work without a prompt.`);
}

export function cannotConnect(route: Route, reason: string): UnreachableError {
  return new UnreachableError(
    `Could not connect over SSH: ${reason}`,
    `check that the host is on, and that ${byHand(route)} reaches it.`,
  );
}

export function connectionLost(reason: string): UnreachableError {
  return new UnreachableError(`The SSH connection was lost: ${reason}`, "run the command again when the host is back.");
}

export function connectionClosed(): UnreachableError {
  return new UnreachableError("The connection was closed before the command ended.");
}
