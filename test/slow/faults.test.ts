import { afterAll, beforeAll, expect, test } from "vitest";
import { Harness } from "../faults/harness.js";
import { scenarios } from "../faults/scenarios.js";
import { useFleet } from "../support/fleet.js";

const fleet = useFleet({ hosts: 13 });
const minutes = 60_000;
let harness;

beforeAll(async () => void (harness = await Harness.on(fleet, Number(process.env.FAULT_SEED ?? 2))));
afterAll(() => harness?.close());

test.each(Object.keys(scenarios))(
  "hosts survive faults all along a %s",
  { timeout: 30 * minutes },
  async (scenario) => {
    const steps = await harness.rehearse(scenario);
    for (const killController of [false, true, false, false]) await harness.round(scenario, { killController });

    const struck = harness.struck.filter((fault) => fault.scenario === scenario);
    const endedNew = struck.filter(({ ended }) => ended === "new").length;
    console.log(`${scenario}: ${steps} steps, ${struck.length} faults; ${endedNew} ended new, the rest old`);
    expect(new Set(struck.map(({ kind }) => kind)).size).toBe(4);
    expect(struck.length).toBeGreaterThanOrEqual(50);
  },
);
