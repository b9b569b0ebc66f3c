import { expect, test } from "vitest";
import type { Release } from "../../../src/converge/declaration.js";
import type { Installed } from "../../../components/hermes/host/installed.js";
import { pythonWarning } from "../../../components/hermes/host/mac.js";

const on = (python: string, hasOwnTools = false) => ({ python, hasOwnTools }) as Installed;

test.for([
  ["a first install", "installer", undefined, undefined, undefined],
  ["an update from PyPI", "pypi", on("/3.11"), undefined, undefined],
  ["going back to a release on the same Python", "installer", on("/3.11"), on("/3.11"), undefined],
  ["going back to a release on another", "pypi", on("/3.14"), on("/3.11"), "changes from /3.14 to /3.11"],
  ["an update by the installer", "installer", on("/3.11"), undefined, "may need another Python than /3.11"],
  ["leaving the installer's own Python", "pypi", on("/3.14", true), undefined, "may need another Python"],
] as const)("what the preview says of the gateway's Python for %s", ([, method, current, next, warning]) => {
  expect(pythonWarning({ method } as Release, current, next)).toEqual(warning && expect.stringContaining(warning));
});
