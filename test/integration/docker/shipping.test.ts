// With the image's Python, a backup is shipped by the host's shell.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { programFiles } from "../../../components/backups/host/program.js";

/** Runs the timer's program on a host that has only this way to limit a command's time. */
function shipWith(limiter: string, ship: string[], overdueSeconds: number) {
  const home = mkdtempSync(join(tmpdir(), "fleet-shipping-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  for (const name of ["bin", "program", "data", ".hermes-fleet/current"])
    mkdirSync(`${home}/${name}`, { recursive: true });
  for (const tool of [limiter, "mkdir", "sed", "tail", "rm"]) symlinkSync(`/usr/bin/${tool}`, `${home}/bin/${tool}`);
  symlinkSync("/usr/bin/python3", `${home}/.hermes-fleet/current/image-python`);
  writeFileSync(`${home}/data/config.yaml`, "a: 1\n");
  const timer = { program: `${home}/program`, ship, overdueSeconds, fingerprint: "" };
  const backups = { home: `${home}/data`, folder: `${home}/it's here`, keep: 1, exclude: [], timer };
  for (const [name, text] of Object.entries(programFiles(backups, { platform: "linux-x64", user: "agent", home }))) {
    writeFileSync(`${home}/program/${name}`, text);
  }
  const { status } = spawnSync("/bin/sh", [`${home}/program/run`], { env: { PATH: `${home}/bin` } });
  return { status, ...JSON.parse(readFileSync(`${backups.folder}/last-shipment.json`, "utf8")) };
}

describe.each(["timeout", "perl"])("under %s", (limiter) => {
  test("the command gets its words as they are, and its failure is recorded", () => {
    const { status, problem } = shipWith(limiter, ["/bin/sh", "-c", 'echo "$0"; exit 3', "$HOME '*'={archive}"], 600);
    const [, archive] = /^\/bin\/sh exited with 3: \$HOME '\*'=(.*\.zip)$/.exec(problem)!;
    expect([status, existsSync(archive)]).toEqual([1, true]);
  });

  test("a command that hangs is ended", () => {
    const outcome = shipWith(limiter, ["/usr/bin/tail", "-f", "{archive}"], 2);
    expect(outcome).toMatchObject({ status: 1, problem: "/usr/bin/tail did not finish within 1 seconds" });
  });
});
