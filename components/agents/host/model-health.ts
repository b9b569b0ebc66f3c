// Whether an agent's model answers, from its last failed turn against its last good one.
import { spanText } from "../../../src/converge/clock.js";
import { defaultProfile } from "../../../src/hermes/profile-folders.js";
import type { Concern } from "../agent-status.js";
import { isFailure, type LogEvent } from "./log-events.js";
import { isChangedSince, isWithinUndone, ofRelease, type Matcher, type PastRun } from "./past-changes.js";

/** `isDoubtful` marks a turn that may have been another profile's. */
export type LoggedTurn = LogEvent & { isDoubtful?: boolean };

export interface ModelEvidence {
  turns: LoggedTurn[];
  completeSince: number;
  now: number;
  runs: () => PastRun[];
  ofItsModel: Matcher;
  /** Its provider takes a login, and it has one now. */
  isLoggedIn?: boolean;
}

/** After this long, an outage or a refused request no longer says how the next turn will go. */
const passingSeconds = 3600;

const lastingByCode: Record<number, string> = {
  401: "its provider rejected its key",
  402: "its provider wants payment",
  403: "its provider denied it access",
  404: "its provider has no such model or address",
};

/** In our own words, because a provider's may quote the conversation. */
export function causeOf({ kind, code }: Pick<LogEvent, "kind" | "code">): string {
  if (kind === "no-credential") return "Hermes found no usable credential for its provider";
  if (kind === "crashed") return "Hermes raised an error";
  if (!code) return kind === "refused" ? "the request could not be made" : "its provider gave no answer";
  const passing = code === 429 ? "limits its rate" : code >= 500 ? "is failing" : "refused the request";
  return `${lastingByCode[code] ?? `its provider ${passing}`} (HTTP ${code})`;
}

export function judgeModel({ turns, completeSince, now, runs, ofItsModel, isLoggedIn }: ModelEvidence): Concern[] {
  if (!turns.some(isFailure)) return [];
  const past = runs();
  // Hermes 0.19 logs a missing credential, and then the error that it raises for it.
  const isEcho = ({ kind, at }: LoggedTurn, before?: LoggedTurn): boolean =>
    kind === "crashed" && before?.kind === "no-credential" && at - before.at < 5;
  const counted = turns.filter(
    (turn, index) => !isEcho(turn, turns[index - 1]) && !isWithinUndone(turn.at, past, ofItsModel),
  );
  const sinceAnswer = counted.slice(counted.findLastIndex((turn) => !isFailure(turn) && !turn.isDoubtful) + 1);
  const failures = sinceAnswer.filter(isFailure);
  const last = failures.at(-1);
  if (!last || isChangedSince(last.at, past, (change) => ofItsModel(change) || ofRelease(change))) return [];

  const whose = last.isDoubtful ? "a turn of this profile, or of one that shares its gateway," : "its last turn";
  const what = `failed ${spanText(now - last.at)} ago: ${causeOf(last)}`;
  const unknown = (why: string): Concern[] => [
    { topic: "turn", level: "unknown", text: `a turn ${what}; ${why}, so ask with \`status --probe\`` },
  ];
  if (sinceAnswer.at(-1) !== last) return unknown("this release does not log which profile has answered since");
  if (last.at < completeSince) return unknown("its log does not show whether any has succeeded since");
  if (isWithinUndone(last.at, past, ofRelease)) return unknown("that was during an update that was rolled back");
  if (last.kind === "no-credential" && isLoggedIn) return unknown("it has a login now");

  const isLasting = last.kind === "no-credential" || (last.kind !== "crashed" && (last.code ?? 0) in lastingByCode);
  if (!isLasting && now - last.at > passingSeconds) return unknown("it has taken none since");
  // One refusal may be about that request alone, such as an image that is too large.
  const isAboutRequest = !isLasting && last.kind !== "unanswered" && failures.length === 1;
  return [{ topic: "turn", level: isAboutRequest ? "warning" : "failing", text: `${whose} ${what}` }];
}

/**
 * One profile's turns in a log that several share. `models` has the model of each. A failed turn that nothing places
 * is the default profile's, so that it is reported once. An answer is placed by its model.
 */
export function turnsOfSharer(
  turns: LogEvent[],
  profile: string,
  models: Map<string, string | undefined>,
): LoggedTurn[] {
  return turns.flatMap((turn): LoggedTurn[] => {
    if (turn.owner) return turn.owner === profile ? [turn] : [];
    if (isFailure(turn)) return profile === defaultProfile ? [{ ...turn, isDoubtful: true }] : [];
    const users = [...models.keys()].filter((one) => models.get(one) === turn.name);
    return users.length === 0 || users.includes(profile) ? [{ ...turn, isDoubtful: users.length !== 1 }] : [];
  });
}
