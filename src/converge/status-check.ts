import type { Redactor } from "../secrets/redact.js";
import type { Items, Target } from "./declaration.js";
import type { Observed, Probe } from "./observe.js";
import type { Plan } from "./plan.js";

/** Something that `status` says about a host, beside its gateways. */
export interface Finding {
  /** A stable name for programs, such as `backup`. */
  topic: string;
  /** `failing` makes `status` exit 1. `unknown` means that it could not be seen. */
  level: "ok" | "unknown" | "warning" | "failing";
  text: string;
  profile?: string;
}

export interface StatusContext {
  plan: Plan;
  /** What the vendors' servers said, by section. */
  answers: Map<keyof Items, unknown>;
}

/** What only `status` asks, so that `drift` does not pay for it. All checks share one round trip. */
export interface StatusCheck {
  probes(target: Target): Probe[];
  findings(target: Target, observed: Observed, redactor: Redactor, context?: StatusContext): Finding[];
}
