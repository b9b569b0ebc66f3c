import type { Redactor } from "../secrets/redact.js";
import type { Target } from "./declaration.js";
import type { Inspection } from "./inspect.js";
import type { Observed, Probe } from "./observe.js";

/** Something that `status` says about a host, beside its gateways. */
export interface Finding {
  /** A stable name for programs, such as `backup`. */
  topic: string;
  /** `failing` makes `status` exit 1. `unknown` means that it could not be seen. */
  level: "ok" | "unknown" | "warning" | "failing";
  text: string;
  profile?: string;
}

/** What only `status` asks, so that `drift` does not pay for it. All checks share one round trip. */
export interface StatusCheck {
  probes(target: Target): Probe[];
  findings(target: Target, observed: Observed, redactor: Redactor, inspection?: Inspection): Finding[];
}
