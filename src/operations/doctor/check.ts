import { FleetError, messageOf } from "../../errors.js";

/** One thing that `doctor` looked at. Its text is redacted. */
export interface Check {
  /** A stable name for programs, such as `host key`. */
  topic: string;
  /** `problem` was seen to be wrong. `unknown` could not be checked. */
  level: "ok" | "warning" | "problem" | "unknown";
  text: string;
  /** The remedy. */
  next?: string;
  /** What a program or log on the host said. */
  output?: string;
}

export const ok = (topic: string, text: string): Check => ({ topic, level: "ok", text });

const found =
  (level: Check["level"]) =>
  (topic: string, text: string, next: string): Check => ({ topic, level, text, next });

export const warning = found("warning");
export const problem = found("problem");
export const unknown = found("unknown");

/** An error as a finding, with its own remedy if it has one. */
export function fromError(topic: string, error: unknown, otherwise: string, level: Check["level"] = "problem"): Check {
  if (!(error instanceof FleetError)) return unknown(topic, messageOf(error), otherwise);
  return { topic, level, text: error.problem, next: error.next ?? otherwise };
}
