import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { cached } from "../lab/cache.js";
import { checkout } from "../support/project.js";

test("the demo converges the example inventory on both kinds of Mac and on Linux", { timeout: 600_000 }, async () => {
  const options = { cwd: checkout, env: { ...process.env, HERMES_FLEET_CACHE: cached("demo") } };
  const { stdout } = await promisify(execFile)(process.execPath, ["scripts/demo.js"], options).catch((error) =>
    expect.fail(error.stdout + error.stderr),
  );
  const section = (heading) => stdout.split("\n== ").find((text) => text.startsWith(heading));

  expect(section("Applying")).toMatch(/^3 changed$[^]*^3 serving$/m);
  for (const name of ["studio", "mini", "box1"])
    expect(section("Asking")).toContain(`${name} answers: mock heard: hello, ${name}`);
  expect(section("A second run")).toMatch(/^3 unchanged$/m);
  expect(section("Someone")).toMatch(/studio: drifted[^]*approvals\.mode[^]*preview[^]*approvals\.mode[^]*1 to change/);
  expect(section("Repairing")).toMatch(/^1 changed, 2 unchanged$[^]*^3 clean$/m);
});
