import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { checkout } from "../support/project.js";

test("without Chorus's folder, and its lines in the two lists and the exports, the product compiles", () => {
  const copy = mkdtempSync(join(tmpdir(), "fleet-without-chorus-"));
  onTestFinished(() => rmSync(copy, { recursive: true }));
  for (const name of ["components", "src", "package.json", "tsconfig.json"]) {
    cpSync(join(checkout, name), join(copy, name), { recursive: true });
  }
  symlinkSync(join(checkout, "node_modules"), join(copy, "node_modules"));
  rmSync(join(copy, "components/chorus"), { recursive: true });
  for (const list of ["features", "kinds", "index"].map((name) => join(copy, `components/${name}.ts`))) {
    writeFileSync(list, readFileSync(list, "utf8").replace(/^.*chorus.*\n/gim, ""));
  }
  expect(spawnSync("npx", ["tsc", "--noEmit"], { cwd: copy, encoding: "utf8" })).toMatchObject({
    stdout: "",
    status: 0,
  });
});
