import * as z from "zod";
import type { Kind } from "../../../src/converge/kind.js";
import type { StatusCheck } from "../../../src/converge/status-check.js";
import type { Grants } from "./clients.js";
import { desktop, desktopCheck, type Desktop } from "./desktop.js";
import { grantsCheck } from "./grants.js";
import { signing, signingCheck, type Signing } from "./signing.js";

export interface TccItems {
  signing?: Signing;
  desktop?: Desktop;
  grants?: Grants;
}

/** No apply can give a grant, so a missing one is a matter for `status` and never drift. */
const grants: Kind<Grants, never> = { applied: z.never(), probes: () => [], plan: () => undefined };

/** The app comes after the identity that signs it. */
export const tccKinds = { signing, desktop, grants };

export const tccChecks: StatusCheck[] = [signingCheck, desktopCheck, grantsCheck];
