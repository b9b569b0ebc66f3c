// What `status` and `agents` know of one agent. Text in it comes from the host, and is redacted. Times are ISO 8601.
import type { Finding } from "../../src/converge/status-check.js";

/** `unknown` means that the release or the host cannot tell us. It is never a way to say "probably well". */
export type AgentHealth = "serving" | "failing" | "unknown" | "no-model" | "awaiting-login" | "parked" | "stopped";

export interface JobStatus {
  name: string;
  /** The inventory declares it. A job that was made in chat is listed, and fails nothing. */
  declared: boolean;
  state: "ok" | "failed" | "late" | "never-run" | "paused" | "unknown";
  lastRunAt?: string;
  nextRunAt?: string;
  /** What is wrong, as words that follow its name, such as "failed 2 h ago: Script timed out". */
  error?: string;
}

/** One thing that is wrong with an agent, or could not be seen. Not redacted. */
export type Concern = Omit<Finding, "profile">;

export interface AgentStatus {
  profile: string;
  health: AgentHealth;
  /** Why it is not `serving`, and what could not be seen. */
  reasons: string[];
  /** As the host's `config.yaml` has it. */
  model?: string;
  channels: { name: string; state: string }[];
  /** The base URL of its API on the host, such as `http://127.0.0.1:8642/v1`. */
  api?: string;
  jobs: JobStatus[];
  mcpServers: { name: string; state: "ok" | "failed" | "unknown"; error?: string }[];
}
