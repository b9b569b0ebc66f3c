import type { Audit } from "../operations/audit/audit.js";
import type { Fact } from "../operations/audit/fact.js";
import { hostBlock, tally } from "../text.js";
import type { Entry, Row, Sheet } from "./sheet.js";

const questions: Record<Fact["question"], string> = {
  talk: "Who can talk to it",
  unasked: "What it may do unasked",
  touch: "What it can touch",
  undeclared: "Not declared",
};

const tones = { clean: "good", findings: "bad", away: "notice", unreachable: "unknown", unchecked: "unknown" } as const;
const levels = { info: "good", notice: "notice", finding: "bad" } as const;

const verdictOf = ({ status }: Audit): string =>
  status === "unchecked" ? "could not check" : status === "findings" ? "has findings" : status;

const summaryOf = (hosts: Audit[]): string =>
  tally(hosts.map(({ status }) => status.replace("findings", "with findings")));

function lineOf({ level, text, rule }: Fact): string {
  return `${level === "info" ? "" : `${level}: `}${text}${rule ? ` [${rule}]` : ""}`;
}

export function auditText(hosts: Audit[]): string {
  const answers = (facts: Fact[]): string[] =>
    Object.entries(questions).flatMap(([question, heading]) => {
      const lines = facts.filter((fact) => fact.question === question).map((fact) => `    ${lineOf(fact)}`);
      return lines.length > 0 ? [`  ${heading}:`, ...lines] : [];
    });
  const blocks = hosts.map((host) =>
    hostBlock(host.host, verdictOf(host), [
      host.problem,
      ...host.agents.flatMap(({ profile, facts }) => [`profile ${profile}`, ...answers(facts)]),
      ...(host.account.length > 0 ? ["every agent, through the account", ...answers(host.account)] : []),
    ]),
  );
  return [...blocks, summaryOf(hosts)].join("\n");
}

export function auditSheet(hosts: Audit[]): Sheet {
  return {
    title: "hermes-fleet audit",
    summary: summaryOf(hosts),
    columns: Object.values(questions),
    meanings: { good: "no finding", notice: "a known risk", bad: "a finding" },
    rows: hosts.map(rowOf),
    notes: [],
  };
}

function rowOf(audit: Audit): Row {
  const { host, status, agents, account, problem } = audit;
  const entryOf = (fact: Fact, suffix = ""): Entry => ({
    column: questions[fact.question],
    tone: levels[fact.level],
    text: lineOf(fact) + suffix,
  });
  return {
    host,
    verdict: verdictOf(audit),
    tone: tones[status],
    examined: agents.length > 0,
    entries: [
      ...(problem ? [{ tone: tones[status], text: problem }] : []),
      ...agents.flatMap(({ profile, facts }) => facts.map((fact) => entryOf(fact, `  [profile ${profile}]`))),
      ...account.map((fact) => entryOf(fact)),
    ],
  };
}
