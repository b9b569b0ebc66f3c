import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { survivesSignal } from "../../../src/operations/doctor/gateway.js";
import { parseFile, parseJournal, redactBursts } from "../../../src/operations/logs/parse.js";
import { Redactor } from "../../../src/secrets/redact.js";
import { sh } from "../../../src/shell.js";
import { forAnyShell } from "../../../src/ssh/terminal.js";

test.each([
  { when: "0.19 reports no version", report: {}, survives: false },
  { when: "0.21.0 would write its stacks and die", report: { code_version: "0.21.0" }, survives: false },
  { when: "0.21.5 goes on", report: { code_version: "0.21.5" }, survives: true },
  { when: "0.21.10 is later still", report: { code_version: "0.21.10" }, survives: true },
  { when: "the version is not one", report: { code_version: "unknown" }, survives: false },
  { when: "an earlier process wrote the report", report: { code_version: "0.21.5", pid: 6 }, survives: false },
  { when: "it is still starting", report: { code_version: "0.21.5", gateway_state: "starting" }, survives: false },
])("a gateway is asked for its stacks only if it survives: $when", ({ report, survives }) => {
  expect(survivesSignal(7, JSON.stringify({ pid: 7, gateway_state: "running", ...report }))).toBe(survives);
});

test.each([
  { host: "in India", zone: "+0530", line: "2026-03-01 05:30:00,250 hello", utc: "2026-03-01T00:00:00.250Z" },
  { host: "in California", zone: "-0800", line: "2026-02-28 16:00:00,000 hello", utc: "2026-03-01T00:00:00.000Z" },
  { host: "whose launcher writes UTC", zone: "-0800", line: "2026-03-01T00:00:00Z hello", utc: "2026-03-01T00:00:00Z" },
])("a line from a host $host gets its true time, and so do its unstamped neighbours", ({ zone, line, utc }) => {
  const time = Date.parse(utc);
  const impossible = "2026-13-45 99:00:00,000 text";
  expect(parseFile(["cut short", line, impossible], zone, 0)).toEqual(
    ["cut short", "hello", impossible].map((text) => ({ time, text })),
  );
});

test("a private key is hidden though the journal has each of its lines as an entry", () => {
  const messages = ["-----BEGIN PRIVATE KEY-----", "c2VjcmV0", "-----END PRIVATE KEY-----", [27, 104, 105]];
  const journal = messages.map((MESSAGE, index) =>
    JSON.stringify({ __CURSOR: `${index}`, __REALTIME_TIMESTAMP: `${1e15 + index * 40}`, MESSAGE }),
  );
  const lines = redactBursts(parseJournal(journal.join("\n")), (text) => new Redactor().text(text));
  expect(lines.map(({ text }) => text)).toEqual(["[redacted]", "\x1bhi"]);
});

test("any argument passes a login shell unchanged, in characters that every shell reads alike", () => {
  const word = fc.oneof(fc.string(), fc.string({ unit: "binary" })).filter((text) => !text.includes("\0"));
  const arrives = (words) => {
    const command = forAnyShell(sh`printf '%s\\0' ${words}`);
    expect(command).not.toMatch(/[!\n]|\\[\\']/);
    expect(execFileSync("bash", ["-c", command], { encoding: "utf8" }).split("\0").slice(0, -1)).toEqual(words);
  };
  fc.assert(fc.property(fc.array(word, { minLength: 1 }), arrives), { seed: 1, numRuns: 30 });
});
