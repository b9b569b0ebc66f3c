// Adds host keys to known_hosts. A new jump host is used only once accepted, so hosts behind it take another round.
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { UnreachableError } from "../errors.js";
import type { Route } from "./connection.js";
import { keyOnLine } from "./known-hosts.js";
import { knownHostsFile, routeIn } from "./routes.js";
import { scanKeys, type OfferedKey } from "./scan-keys.js";

export interface KeyFinding extends Pick<OfferedKey, "name" | "type" | "fingerprint"> {
  /** `kept` was in the file already. `copied` was trusted on this machine. `changed` was left untrusted. */
  status: "kept" | "copied" | "new" | "replaced" | "changed";
  /** The hosts that are reached through it. */
  hosts: string[];
}

export interface TrustRequest {
  root: string;
  /** As the inventory gives them. */
  logins: { host: string; route: Route; mayBeAway?: boolean }[];
  parallel: number;
  replaceChanged?: boolean;
  /** Called before each write. It declines by throwing. */
  approve: (keys: KeyFinding[]) => Promise<void>;
}

export interface TrustOutcome {
  keys: KeyFinding[];
  problems: { host: string; problem: string }[];
  /** Laptops that did not answer. */
  away: string[];
}

type Finding = KeyFinding & OfferedKey;

export async function trustKeys(request: TrustRequest): Promise<TrustOutcome> {
  const { root, logins, parallel, replaceChanged, approve } = request;
  const file = join(root, knownHostsFile);
  const findings = new Map<string, Finding>();
  const problems: TrustOutcome["problems"] = [];
  const away = new Set<string>();

  for (let waiting = logins; waiting.length > 0;) {
    const scans = await pLimit(parallel).map(waiting, async (login) => ({
      login,
      ...(await scanKeys(routeIn(root, login.route))),
    }));
    const lines = existsSync(file) ? readFileSync(file, "utf8").split(/\r?\n/) : [];
    const fresh: Finding[] = [];
    waiting = [];
    for (const { login, keys, error } of scans) {
      const { host } = login;
      const isAway = login.mayBeAway && error instanceof UnreachableError;
      if (isAway) away.add(host);
      let problem = isAway ? undefined : error?.message;
      for (const key of keys) {
        let finding = findings.get(key.name);
        if (!finding) {
          findings.set(key.name, (finding = { ...key, status: statusOf(key, lines, replaceChanged), hosts: [] }));
          if (finding.status !== "kept" && finding.status !== "changed") fresh.push(finding);
        }
        if (finding.base64 !== key.base64) {
          problem = `two machines answer as ${key.name}.\n  Next: give each a HostKeyAlias in the ssh config.`;
          break;
        }
        if (!finding.hosts.includes(host)) finding.hosts.push(host);
        if (key.fault && fresh.includes(finding)) {
          problem = undefined;
          waiting.push(login);
        }
      }
      if (problem && !problems.some((one) => one.host === host)) problems.push({ host, problem });
    }
    if (fresh.length === 0) break;
    await approve(fresh);
    writeFileSync(`${file}.new`, withKeys(lines, fresh));
    renameSync(`${file}.new`, file);
  }
  return { keys: [...findings.values()].map(toKeyFinding), problems, away: [...away] };
}

function toKeyFinding({ name, type, fingerprint, status, hosts }: Finding): KeyFinding {
  return { name, type, fingerprint, status, hosts };
}

function statusOf(offered: OfferedKey, lines: string[], replaceChanged = false): KeyFinding["status"] {
  const { name, type, base64, fault } = offered;
  const listed = lines.filter((line) => line.includes(type)).flatMap((line) => keyOnLine(line, name) ?? []);
  if (listed.some((key) => key.toString("base64") === base64)) return "kept";
  if (fault === "changed" || listed.length > 0) return replaceChanged ? "replaced" : "changed";
  return fault ? "new" : "copied";
}

function withKeys(lines: string[], keys: Finding[]): string {
  const replaced = keys.filter(({ status }) => status === "replaced");
  const kept = replaced.reduce((rest, { name }) => rest.flatMap((line) => withoutName(line, name)), lines);
  const added = keys.map(({ name, type, base64 }) => `${name} ${type} ${base64}`);
  return [kept.join("\n").trimEnd(), ...added, ""].join("\n").trimStart();
}

/** A line may serve other names too, which keep their key. */
function withoutName(line: string, name: string): string[] {
  if (!keyOnLine(line, name)) return [line];
  const [names = "", ...rest] = line.trim().split(/\s+/);
  const others = names.startsWith("|") ? [] : names.split(",").filter((one) => one.toLowerCase() !== name);
  return others.length > 0 ? [[others.join(), ...rest].join(" ")] : [];
}
