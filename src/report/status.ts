import type { Finding } from "../converge/status-check.js";
import type { Status } from "../operations/status/status.js";
import { hostBlock, tally } from "../text.js";
import { capitalised } from "./columns.js";
import type { Entry, Row, Sheet, Tone } from "./sheet.js";

const tones: Record<Finding["level"], Tone> = { ok: "good", unknown: "unknown", warning: "notice", failing: "bad" };

/** Whether the host passes `status`. A laptop that is away passes. */
export function isWell(host: Status): boolean {
  if (host.status === "away") return true;
  return isAsDeclared(host) && host.findings.every(({ level }) => level !== "failing");
}

/** Whether the host answered, and could be read. */
export function isExamined(status: string): boolean {
  return !["away", "unreachable", "unchecked"].includes(status);
}

export function statusText(hosts: Status[]): string {
  return [...hosts.map(describe), summaryOf(hosts)].join("\n");
}

export function statusSheet(hosts: Status[]): Sheet {
  return {
    title: "hermes-fleet status",
    summary: summaryOf(hosts),
    columns: ["Gateway", "Disk"],
    rows: hosts.map(rowOf),
    notes: [],
  };
}

function isAsDeclared({ status }: Status): boolean {
  return ["serving", "parked", "no-model", "awaiting-login"].includes(status);
}

function summaryOf(hosts: Status[]): string {
  const failing = hosts.flatMap((host) => failingTopics(host).map((topic) => `failing on ${topic}`));
  return [tally(hosts.map(({ status }) => status)), ...(failing.length > 0 ? [tally(failing)] : [])].join("; ");
}

function failingTopics({ findings }: Status): string[] {
  return [...new Set(findings.filter(({ level }) => level === "failing").map(({ topic }) => topic))];
}

function findingLine({ level, text }: Finding): string {
  return level === "ok" ? text : `${level}: ${text}`;
}

function describe({ host, status, release, gateways, findings, problem }: Status): string {
  const reasons = gateways.map(({ service, reason }) => reason && `${service}: ${reason}`);
  return hostBlock(host, release ? `${status}, Hermes ${release}` : status, [
    ...reasons,
    ...findings.map(findingLine),
    problem,
  ]);
}

function rowOf(found: Status): Row {
  const { host, status, release, gateways, findings, problem } = found;
  const examined = isExamined(status);
  const entries: (Entry | undefined)[] = [
    ...gateways.map(({ service, state, reason }): Entry => {
      const text = `${service} is ${state}${reason ? `: ${reason}` : ""}`;
      return { column: "Gateway", tone: state === "serving" ? "good" : "bad", text };
    }),
    status === "parked" ? { column: "Gateway", tone: "notice", text: "parked by the inventory" } : undefined,
    release ? { tone: "good", text: `Hermes ${release}` } : undefined,
    ...findings.map((one) => ({ column: capitalised(one.topic), tone: tones[one.level], text: findingLine(one) })),
    problem ? { tone: ["held", "retired", "away"].includes(status) ? "notice" : "unknown", text: problem } : undefined,
  ];
  return {
    host,
    verdict: isAsDeclared(found) && !isWell(found) ? `${status}, but failing` : status,
    tone: status === "away" ? "notice" : isWell(found) ? "good" : examined ? "bad" : "unknown",
    examined,
    entries: entries.filter((entry) => entry !== undefined),
  };
}
