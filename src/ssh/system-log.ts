// ssh exits 255 whatever went wrong, so the cause is read from its log.
import type { Route } from "./connection.js";
import {
  accountBarred,
  cannotConnect,
  loginRefused,
  notAllowedNow,
  sshFailed,
  untrustedKey,
  type KeyFault,
} from "./failures.js";
import { HandshakeDropped } from "./transport.js";

const KEY_FAULTS: [KeyFault, RegExp][] = [
  ["revoked", /host key for (\S+) is marked as revoked|revoked by file/],
  ["changed", /[Hh]ost key for (\S+) has changed/],
  ["unknown", /host key is known for (\S+) and you have requested strict checking/],
];
const REFUSED = /^.*(Permission denied \(|Too many authentication failures).*$/m;
const NO_ROUTE = /connect to host|Could not resolve|open failed: connect failed|timed out|not responding/;
const CANNOT_WORK = /Unable to negotiate|administratively prohibited|not found|Host key verification failed/;
const DROPPED = /(kex|ssh)_exchange_identification|banner exchange/;
const HUNG_UP = /Connection (closed|reset)|Broken pipe/;

/** Why the ControlMaster process ended before it had logged in. */
export function failureIn(log: string, route: Route): Error {
  const messages = messagesIn(log);
  for (const [fault, pattern] of KEY_FAULTS) {
    const match = pattern.exec(log);
    if (!match) continue;
    // Hops are checked in order, so the last key shown is the one at fault.
    const fingerprint = [...log.matchAll(/Server host (?:key|certificate): \S+ (SHA256:[\w+/]+)/g)].at(-1)?.[1];
    const name = match[1] ?? [...log.matchAll(/Authenticating to (\S+) as/g)].at(-1)?.[1];
    if (fingerprint && name) return untrustedKey(route, fault, name, fingerprint);
  }
  const refusal = REFUSED.exec(messages);
  if (refusal) return loginRefused(route, refusal[0]);
  const sinceKey = log.split("Server accepts key").slice(1).at(-1);
  if (sinceKey && !sinceKey.includes("Authenticated to ") && HUNG_UP.test(messages))
    return accountBarred(route, messages);
  if (log.includes(notAllowedNow)) return new HandshakeDropped(notAllowedNow);
  if (NO_ROUTE.test(messages)) return cannotConnect(route, messages);
  if (CANNOT_WORK.test(messages)) return sshFailed(route, messages);
  if (DROPPED.test(messages)) return new HandshakeDropped(messages);
  return HUNG_UP.test(messages) ? cannotConnect(route, messages) : sshFailed(route, messages);
}

/** The last few lines that ssh would have shown without debugging. */
export function messagesIn(log: string): string {
  const chatter = /^(debug\d:|OpenSSH_|Authenticated to |Transferred: |Bytes per second|$)/;
  return log
    .split(/\r?\n/)
    .filter((line) => !chatter.test(line))
    .slice(-6)
    .join("\n");
}
