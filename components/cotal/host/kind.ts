import type { Kind } from "../../../src/converge/index.js";
import { cliProbes, planCli } from "./cli.js";
import { appliedCotal, type AppliedCotal, type Cotal } from "./items.js";
import { meshCheck, meshProbes, planMesh } from "./mesh.js";
import { confirmSeated, seatsCheck } from "./seat-health.js";
import { planSeats } from "./seats.js";

export const cotal: Kind<Cotal, AppliedCotal> = {
  section: "cotal",
  status: [meshCheck, seatsCheck],
  irreversible: (value) => [{ what: "the Cotal mesh", value }],
  applied: appliedCotal,

  probes: (declared, _applied, { machine }) =>
    declared ? [...cliProbes(declared, machine), ...meshProbes(declared, machine)] : [],

  plan(declared, applied, planning) {
    if (!declared && !applied) return undefined;
    // In this order, so that the mesh is forgotten while the CLI is still there.
    const seats = planSeats(declared?.seats, applied?.seats, planning);
    const joined = planMesh(declared, applied, planning);
    planCli(declared, applied?.version, planning);
    return declared && { version: declared.version, ...(joined && { joined }), seats };
  },
};

/** Proves each managed seat that the services start. */
export const seatProofs: Kind<Cotal> = {
  section: "cotal",

  plan(declared, _applied, { plan, earlier }) {
    for (const [seat, { adopts, service, healthyWithinSeconds = 0 }] of Object.entries(declared?.seats ?? {})) {
      if (adopts || !earlier.transitions.some(({ name }) => name === service)) continue;
      // Ahead of the check that any service gets, which would say less about a failure.
      plan.steps.afterSwap.push(confirmSeated(seat, service!, healthyWithinSeconds));
    }
    return undefined;
  },
};
