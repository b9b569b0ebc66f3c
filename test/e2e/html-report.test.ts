import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { driftSheet } from "../../src/report/drift.js";
import { htmlOf } from "../../src/report/html.js";
import { statusSheet } from "../../src/report/status.js";
import { agentOf, hostOf, listOf, usageOf } from "../support/agents.js";

const folder = mkdtempSync(join(tmpdir(), "fleet-report-"));
const markup = '</pre></script><img src="missing.png"><b>bold</b>';
const unit = { kind: "service", item: "gateway", action: "change", cause: "pending", diff: "-Nice=0\n+Nice=5" };
const edit = { kind: "keys", item: "/h/config.yaml", key: "model.default", profile: "coder", action: "change" };
let browser;

const hosts = Array.from({ length: 1000 }, (_, index) => {
  const host = { host: `box${index}`, status: "clean", changes: [], notes: [] };
  if (index === 999) return { ...host, status: "drifted", changes: [{ ...edit, cause: "edited", diff: `+${markup}` }] };
  if (index === 998) return { ...host, status: "unreachable", problem: markup };
  return index % 2 ? { ...host, status: "drifted", changes: [unit] } : host;
});

const failedJob = { name: "digest", declared: true, state: "failed", error: markup };
const agents = [
  agentOf("box/default", { model: markup, usage: usageOf([1e6, 0, 4e6], 2) }),
  agentOf("box/coder", { health: "failing", jobs: [failedJob], usage: usageOf([1e6]) }),
  agentOf("box/locked", { usage: null, usageProblem: "state.db is locked" }),
];

beforeAll(async () => {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  writeFileSync(join(folder, "report.html"), htmlOf(driftSheet(hosts)));
  writeFileSync(join(folder, "status.html"), htmlOf({ ...statusSheet([hostOf("box")]), agents: listOf(agents) }));
});
afterAll(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

async function open(options = {}, file = "report.html") {
  const page = await browser.newPage({ offline: true, ...options });
  const heard = [];
  page.on("request", (request) => request.isNavigationRequest() || heard.push(request.url()));
  page.on("console", (message) => heard.push(message.text()));
  page.on("pageerror", (error) => heard.push(error.message));
  await page.goto(pathToFileURL(join(folder, file)).href);
  return { page, heard, row: (name) => page.locator(`.host:has(.name:text-is("${name}"))`) };
}

const marksOf = (row) => row.locator(".cell").allTextContents();

test("a thousand hosts can be scanned, filtered and opened, and the page loads nothing", async () => {
  const { page, heard, row } = await open();
  const shown = page.locator(".host:not([hidden]) .name");
  expect(await shown.count()).toBe(1000);
  expect(await shown.first().textContent()).toBe("box1");
  expect(await marksOf(row("box999"))).toEqual(["✓", "✕", "✓", "✓", "✓"]);
  expect(await marksOf(row("box998"))).toEqual(["?", "?", "?", "?", "?"]);

  await row("box3").locator(".cell.notice").click();
  expect(await row("box3").locator(".added").innerText()).toBe("+Nice=5");

  await page.locator("input").fill("CODER");
  expect(await shown.allTextContents()).toEqual(["box999"]);
  expect(await row("box999").locator("pre").isVisible()).toBe(false);
  await row("box999").locator("summary").click();
  expect(await row("box999").locator("pre").innerText()).toBe(`+${markup}`);

  await page.locator("button", { hasText: "unreachable" }).click();
  expect(await page.locator(".no-match").isVisible()).toBe(true);
  await page.locator("input").fill("");
  expect(await shown.allTextContents()).toEqual(["box998"]);
  expect(await page.locator("img").count()).toBe(0);
  expect(heard).toEqual([]);
});

test("it follows the reader's dark mode, and opens a diff with scripts turned off", async () => {
  const { page, row } = await open({ colorScheme: "dark", javaScriptEnabled: false });
  const background = await page.locator("body").evaluate((body) => globalThis.getComputedStyle(body).backgroundColor);
  expect(Math.max(...background.match(/\d+/g).map(Number))).toBeLessThan(50);
  await row("box1").locator("summary").click();
  await row("box1").locator("a").click();
  expect(await page.locator(".group .added").isVisible()).toBe(true);
});

test("status shows each agent's health, jobs and use by day, and no unknown figure as zero", async () => {
  const { page, heard } = await open({}, "status.html");
  const agent = (name) => page.locator(".agent", { has: page.locator(".name", { hasText: name }) });
  const shown = page.locator(".agent:not([hidden]) .name");
  expect(await shown.allTextContents()).toEqual(["box/coder", "box/default", "box/locked"]);
  expect(await page.locator(".overview b").allTextContents()).toEqual([
    "2 of 3",
    "at least 6,000,000",
    "at least $10.00",
  ]);
  expect(await page.locator(".agent .figure").allTextContents()).toEqual([
    "1,000,000",
    "unknown",
    "5,000,000",
    "$10.00",
    "unknown",
    "unknown",
  ]);

  const heights = await agent("default")
    .locator(".spark i")
    .evaluateAll((bars) => bars.map((bar) => bar.getBoundingClientRect().height));
  expect(heights.map((height) => Math.round((4 * height) / heights.at(-1)))).toEqual([0, 0, 0, 0, 0, 1, 0, 4]);
  expect(await agent("locked").locator(".spark i").count()).toBe(0);
  expect(await page.locator(".chart [role=img]").last().getAttribute("title")).toBe(
    "2026-12-18: 5,000,000 tokens, cost at least $8.00",
  );

  await page.locator("#agents input").fill("digest");
  expect(await shown.allTextContents()).toEqual(["box/coder"]);
  expect(await page.locator(".host").isVisible()).toBe(true);
  await agent("coder").locator("summary").click();
  expect(await agent("coder").locator(".entry.bad .text").innerText()).toBe(`digest: failed\n${markup}`);
  expect(await page.locator("img").count()).toBe(0);
  expect(heard).toEqual([]);
});
