// The commands that stop, undo or take over an agent. Six hosts are struck, and six more have agents to move to them.
import { afterAll, beforeAll, expect, test } from "vitest";
import { Harness } from "../faults/harness.js";
import { sweep } from "../faults/sweep.js";
import { useFleet } from "../support/fleet.js";

const fleet = useFleet({ hosts: 12 });
const slow = { timeout: 30 * 60_000 };
let harness;

beforeAll(async () => {
  harness = await Harness.on(fleet, Number(process.env.FAULT_SEED ?? 2), 6);
  await harness.rehearse("first install");
});
afterAll(() => harness?.close());

test("a fault just after the confirming rename leaves the change in place", slow, async () => {
  for (const killController of [false, true])
    await harness.round("config change", { killController, step: "confirmed" });
  expect(harness.struck.map(({ ended }) => ended)).toEqual(Array(12).fill("new"));
});

test.each(["rollback", "stop", "retire", "adoption", "move"])("hosts survive faults all along a %s", slow, (scenario) =>
  sweep(harness, scenario, [false, true, false]),
);
