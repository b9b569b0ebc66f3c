/** `command` is `hermes -z`, which runs beside the gateway and has no tools. */
export type Via = "gateway" | "command";

export interface Request {
  text: string;
  withinSeconds: number;
  /** It is only a test, and leaves as little behind as Hermes allows. */
  isProbe: boolean;
  /** An answer from a fallback provider does not count. */
  needsOwnModel: boolean;
}

export interface Answer {
  outcome: "answered";
  via: Via;
  text: string;
  /** The model that answered, where Hermes says. */
  model?: string;
}

export interface NoAnswer {
  /** `unavailable` may pass by itself: an outage, a rate limit or a timeout. `rejected` is every other failure. */
  outcome: "rejected" | "unavailable" | "no-model" | "awaiting-login";
  /** Undefined if no turn was tried. */
  via?: Via;
  reason: string;
}

export type Turn = Answer | NoAnswer;

const outage = /connection error|can't reach the model|timed out|rate.?limit|overloaded|temporarily unavailable/i;
const missingLogin = /not logged in|No Codex credentials|Qwen CLI credentials/i;

/** Hermes gives a failure only in words, in which the provider's HTTP status, if there was one, says the most. */
export function failed(via: Via, reason: string): NoAnswer {
  const status = Number(/(?:HTTP|Error code:) ([45]\d\d)\b/.exec(reason)?.[1]);
  const isOutage = status ? status >= 500 || status === 408 || status === 429 : outage.test(reason);
  if (isOutage) return { outcome: "unavailable", via, reason };
  return { outcome: !status && missingLogin.test(reason) ? "awaiting-login" : "rejected", via, reason };
}

export function timedOut(via: Via, seconds: number): NoAnswer {
  return { outcome: "unavailable", via, reason: `no answer came within ${seconds}s` };
}
