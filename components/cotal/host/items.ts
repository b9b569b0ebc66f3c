import * as z from "zod";
import type { SecretRef } from "../../../src/secrets/reference.js";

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

declare module "../../../src/converge/declaration.js" {
  interface Items {
    cotal?: Cotal;
  }
}

/** These become parts of paths that are deleted. */
const folderName = z.string().regex(/^\w[\w.-]*$|^-[\w-]*$/);

export const appliedCotal = z.object({
  version: folderName,
  /** The mesh that we joined, and a hash of how. */
  joined: z.object({ space: folderName, terms: z.string() }).optional(),
  seats: z.record(folderName, z.object({ adopts: z.string().optional() })),
});
export type AppliedCotal = z.infer<typeof appliedCotal>;
