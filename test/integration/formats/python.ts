import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { cached } from "../../lab/cache.js";

/** Runs a script on real Hermes's Python, in an empty home, with JSON in and out. */
export function askPython<Answer>(script: URL, question: unknown): Answer {
  const home = mkdtempSync(join(tmpdir(), "hermes-oracle-"));
  try {
    const answer = execFileSync(join(cached("hermes/venv"), "bin/python"), ["-I", fileURLToPath(script)], {
      input: JSON.stringify(question),
      env: { HOME: home, HERMES_HOME: home, PATH: "/usr/bin:/bin", LANG: "C.UTF-8" },
      stdio: "pipe",
      maxBuffer: Infinity,
      timeout: 120_000,
    });
    return JSON.parse(answer.toString()) as Answer;
  } finally {
    rmSync(home, { recursive: true });
  }
}
