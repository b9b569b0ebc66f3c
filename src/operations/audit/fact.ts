import type { RuleName } from "../../../components/audit/policy.js";

/** One thing that `audit` says. Once reported, it contains no secret. */
export interface Fact {
  /** Who can talk to it, what it may do unasked, what it can touch, and what it has that nobody declared. */
  question: "talk" | "unasked" | "touch" | "undeclared";
  /** Only a `finding` makes `audit` exit 2. A `notice` is a risk that was declared or allowed, or that remains. */
  level: "info" | "notice" | "finding";
  text: string;
  /** The name by which `policy` relaxes it. */
  rule?: RuleName;
}
