import * as z from "zod";
import type { Kind } from "../../../src/converge/kind.js";
import type { StatusCheck } from "../../../src/converge/status-check.js";
import type { SecretRef } from "../../../src/secrets/reference.js";
import { cliProbes, planCli } from "./cli.js";
import { meshCheck, meshProbes, planMesh } from "./mesh.js";
import { seatsCheck } from "./seat-health.js";
import { planSeats } from "./seats.js";

export interface Mesh {
  space: string;
  root: string;
  /** Absent for a mesh that the account runs or has registered, whose record is not ours. */
  server?: string;
  allowUnencryptedOverlay?: boolean;
  auth?: { account: SecretRef; broker?: SecretRef };
}

export interface Seat {
  /** The folder of the profile that it serves. */
  adopts?: string;
  /** These two are absent while it is parked. */
  service?: string;
  healthyWithinSeconds?: number;
}

/** What cannot be rendered. The command, the seats' files and their services are ordinary items. */
export interface Cotal {
  version: string;
  /** Where Node, npm and uv are looked for. */
  path: string;
  mesh?: Mesh;
  seats: Record<string, Seat>;
  parked?: true;
}

export interface CotalItems {
  cotal?: Cotal;
}

/** These become parts of paths that are deleted. */
const folderName = z.string().regex(/^\w[\w.-]*$|^-[\w-]*$/);

const appliedCotal = z.object({
  version: folderName,
  /** The mesh that we joined, and a hash of how. */
  joined: z.object({ space: folderName, terms: z.string() }).optional(),
  seats: z.record(folderName, z.object({ adopts: z.string().optional() })),
});
export type AppliedCotal = z.infer<typeof appliedCotal>;

const cotal: Kind<Cotal, AppliedCotal> = {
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

export const cotalKinds = { cotal };

export const cotalChecks: StatusCheck[] = [meshCheck, seatsCheck];
