import type { Change } from "../converge/change.js";
import type { Interruptions } from "../converge/transitions.js";
import type { HostResult } from "../events.js";
import type { Json } from "../json.js";

export const signs = { add: "+", change: "~", remove: "-" };
const longestValue = 200;

export function itemLabel({ item, key }: Change): string {
  return key ? `${item}: ${key}` : item;
}

/** One change as a reviewer reads it: from what is there to what is declared. */
export function changeLines(change: Change): string[] {
  const { action, cause, declared, observed, diff, setting } = change;
  const values = diff ? [] : [observed, declared].flatMap((value) => (value === undefined ? [] : showValue(value)));
  const line = [
    `${signs[action]} ${itemLabel(change)}`,
    values.length > 0 && `  ${values.join(" => ")}`,
    setting && `  (from ${setting})`,
    cause === "edited" && "  (changed on the host)",
  ];
  return [line.filter(Boolean).join(""), ...(diff?.split("\n").map((text) => `    ${text}`) ?? [])];
}

export function showValue(value: Json, longest = longestValue): string {
  const text = typeof value === "string" && /^\(.*\)$/.test(value) ? value : JSON.stringify(value);
  return text.length > longest ? `${text.slice(0, longest)}...` : text;
}

/** Says what a plan means for running services, since a restart is what reviewers most want to know. */
export function restartLine(result: Pick<HostResult, "changes" | "restarts" | "stops">): string | undefined {
  if (result.restarts.length + result.stops.length > 0) return listInterruptions(result, "will restart", "will stop");
  return result.changes.length > 0 ? "restarts nothing that is running" : undefined;
}

export function listInterruptions({ restarts, stops }: Interruptions, restart: string, stop: string): string {
  const part = (verb: string, names: string[]): string[] => (names.length > 0 ? [`${verb} ${names.join(", ")}`] : []);
  return [...part(restart, restarts), ...part(stop, stops)].join("; ");
}

/** Text from a host must not be able to move the cursor or change the terminal's title. */
export function printable(text: string): string {
  return text.replace(
    /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** The fields of a change that JSON output promises. */
export function changeJson(change: Change): Change {
  const { kind, item, key, profile, setting, action, cause, declared, observed, diff } = change;
  return { kind, item, key, profile, setting, action, cause, declared, observed, diff };
}
