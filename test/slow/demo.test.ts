import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { checkout } from "../support/project.js";

test("the demo converges the example inventory on both kinds of Mac and on Linux", { timeout: 600_000 }, async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ["scripts/demo.js"], { cwd: checkout }).catch(
    (error) => expect.fail(error.stdout + error.stderr),
  );
  for (const name of ["studio", "mini", "box1"])
    expect(stdout).toContain(`${name} answers: mock heard: hello, ${name}`);
  expect(stdout).toMatch(/studio: drifted[^]*approvals\.mode[^]*3 clean/);
});
