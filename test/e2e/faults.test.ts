// A seeded sample. test/slow/faults.test.ts strikes every kind of fault all along every scenario.
import { afterAll, beforeAll, expect, test } from "vitest";
import { Harness } from "../faults/harness.js";
import { useFleet } from "../support/fleet.js";

const fleet = useFleet({ hosts: 3 });
let harness;

beforeAll(async () => {
  harness = await Harness.on(fleet, 1);
  // Otherwise the first rehearsal would count the steps of an install.
  await harness.rehearse("first install");
});
afterAll(() => harness?.close());

test.each([
  { scenario: "config change", killController: false },
  { scenario: "update", killController: true },
])("hosts end wholly old or wholly new when a $scenario is interrupted", async ({ scenario, killController }) => {
  await harness.rehearse(scenario);
  await harness.round(scenario, { killController });
  expect(harness.struck.filter((fault) => fault.scenario === scenario)).toHaveLength(3);
});
