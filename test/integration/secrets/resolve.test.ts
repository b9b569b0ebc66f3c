import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inspect } from "node:util";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { SecretSource } from "../../../src/secrets/reference.js";
import { SecretResolver } from "../../../src/secrets/resolve.js";

let root: string;
const resolve = (source: SecretSource) => new SecretResolver(root, { bot: "from-pulumi" }).resolve(source);

beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), "secrets-"));
  writeFileSync(join(root, "notepad.txt"), "\ufeff a#b \r\n");
  writeFileSync(join(root, "utf16.txt"), "\ufeffhunter2", "utf16le");
  writeFileSync(join(root, "empty"), "\n");
  writeFileSync(join(root, "fails.sh"), "echo hunter2; echo the vault is locked: hunter2 >&2; exit 3");
  writeFileSync(join(root, "spaces"), " \t\n\n");
  vi.stubEnv("HOME", root).stubEnv("BOT", "from-env").stubEnv("BLANK", "").stubEnv("UNSET", undefined);
});

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
  rmSync(root, { recursive: true });
});

test.each<[SecretSource, string]>([
  [{ env: "BOT" }, "from-env"],
  [{ pulumi: "bot" }, "from-pulumi"],
  [{ file: "notepad.txt" }, " a#b "],
  [{ file: "~/notepad.txt" }, " a#b "],
  [{ command: "cat - notepad.txt" }, " a#b "],
  [{ command: ["printf", "%s\n\n", "$BOT; x"] }, "$BOT; x\n"],
])("resolves %j", async (source, value) => {
  expect(await resolve(source)).toEqual({ value });
});

test.each<[SecretSource, string]>([
  [{ env: "UNSET" }, "environment variable UNSET is not set"],
  [{ env: "BLANK" }, "environment variable BLANK is empty"],
  [{ pulumi: "BOT" }, "Pulumi config key BOT is not set"],
  [{ file: "absent" }, "file absent does not exist"],
  [{ file: "." }, "file . cannot be read (EISDIR)"],
  [{ file: "empty" }, "file empty is empty"],
  [{ file: "utf16.txt" }, "file utf16.txt does not give UTF-8 text"],
  [{ command: "true" }, "command `true` printed nothing"],
  [{ command: ["yes"] }, "command `yes` printed more than 1 MB"],
  [{ command: ["./absent"] }, "command `./absent` could not be started (ENOENT)"],
  [{ command: "sh fails.sh" }, "command `sh fails.sh` exited with status 3: the vault is locked: [redacted]"],
  [{ file: "spaces" }, "file spaces gives only whitespace"],
])("says why %j is missing", async (source, missing) => {
  expect(await resolve(source)).toEqual({ missing });
});

test("a thousand hosts run a command once", async () => {
  const answers = await Promise.all(Array.from({ length: 1000 }, () => resolve({ command: "echo ran | tee -a log" })));
  expect(answers).toEqual(Array(1000).fill({ value: "ran" }));
  expect(readFileSync(join(root, "log"), "utf8")).toBe("ran\n");
});

test("only a few commands run at a time", async () => {
  const command = (i: number) => `touch busy.${i}; sleep 0.05; echo busy.* | wc -w; rm busy.${i}`;
  const answers = await Promise.all(Array.from({ length: 12 }, (_, i) => resolve({ command: command(i) })));
  expect(Math.max(...answers.map((answer) => ("value" in answer ? Number(answer.value) : NaN)))).toBeLessThan(5);
});

test("gives up on a command that hangs", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const answer = resolve({ command: ["sleep", "600"] });
  await vi.advanceTimersByTimeAsync(60_000);
  expect(await answer).toEqual({ missing: "command `sleep 600` did not finish in 60 s" });
});

test("a resolver that gets printed shows no value", () => {
  expect(inspect(new SecretResolver(root, { bot: "hunter2" }))).not.toContain("hunter2");
});
