import { expect, test } from "vitest";
import { meshCheck } from "../../../components/cotal/host/mesh.js";
import { Redactor } from "../../../src/secrets/redact.js";
import { linux, MockObserved } from "../../support/planning.js";

const mesh = { space: "acme", root: "/mesh", server: "tls://mesh.example.net" };
const target = { machine: linux, cotal: { version: "0.184.0", path: "/usr/bin", mesh, seats: {} } };

test.each([
  ["reachable", "ok", "is reachable"],
  ["unreachable", "failing", "is unreachable"],
  ["broker-stopped", "failing", "process is stopped"],
  ["slow-link", "warning", "is slow"],
  ["not-checked", "unknown", "did not check"],
  ["", "failing", "Cotal gave no answer"],
])("a mesh that Cotal calls %j is %s", (check, level, text) => {
  const observed = new MockObserved(new Map(), { "space show": JSON.stringify({ check }) });
  expect(meshCheck.findings(target, observed.ask(meshCheck.probes(target)), new Redactor())).toEqual([
    { topic: "cotal", level, text: expect.stringContaining(text) },
  ]);
});
