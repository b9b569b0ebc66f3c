import { expect } from "vitest";

/** Strikes a scenario in each of `rounds`, which says whether the controller is killed, and prints the tally. */
export async function sweep(harness, scenario, rounds) {
  const steps = await harness.rehearse(scenario);
  for (const killController of rounds) await harness.round(scenario, { killController });

  const struck = harness.struck.filter((fault) => fault.scenario === scenario);
  const count = (ending) => struck.filter(({ ended }) => ended === ending).length;
  console.log(`${scenario}: ${steps} steps, ${struck.length} faults; ${count("new")} ended new, ${count("old")} old`);
  expect(new Set(struck.map(({ kind }) => kind)).size).toBe(4);
  expect(struck.length).toBeGreaterThanOrEqual(rounds.length * harness.victims.length - 2);
}
