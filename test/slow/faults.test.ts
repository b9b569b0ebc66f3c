import { afterAll, beforeAll, test } from "vitest";
import { Harness } from "../faults/harness.js";
import { sweep } from "../faults/sweep.js";
import { useFleet } from "../support/fleet.js";

const fleet = useFleet({ hosts: 13 });
const minutes = 60_000;
let harness;

beforeAll(async () => void (harness = await Harness.on(fleet, Number(process.env.FAULT_SEED ?? 2))));
afterAll(() => harness?.close());

test.each(["first install", "config change", "update", "restore"])(
  "hosts survive faults all along a %s",
  { timeout: 30 * minutes },
  (scenario) => sweep(harness, scenario, [false, true, false, false]),
);
