import type { Change } from "../converge/plan.js";
import type { HostResult } from "../events.js";
import type { Json } from "../json.js";

const signs = { add: "+", change: "~", remove: "-" };
const longestValue = 200;

export function itemLabel({ item, key }: Change): string {
  return key ? `${item}: ${key}` : item;
}

/** One change as a reviewer reads it: from what is there to what is declared. */
export function changeLines(change: Change): string[] {
  const { action, cause, declared, observed, diff } = change;
  const values = diff ? [] : [observed, declared].flatMap((value) => (value === undefined ? [] : show(value)));
  const line = [
    `${signs[action]} ${itemLabel(change)}`,
    values.length > 0 && `  ${values.join(" => ")}`,
    cause === "edited" && "  (changed on the host)",
  ];
  return [line.filter(Boolean).join(""), ...(diff?.split("\n").map((text) => `    ${text}`) ?? [])];
}

function show(value: Json): string {
  const text = typeof value === "string" && /^\(.*\)$/.test(value) ? value : JSON.stringify(value);
  return text.length > longestValue ? `${text.slice(0, longestValue)}...` : text;
}

/** Says what a plan means for running services, since a restart is what reviewers most want to know. */
export function restartLine({ changes, restarts }: Pick<HostResult, "changes" | "restarts">): string | undefined {
  if (restarts.length > 0) return `will restart ${restarts.join(", ")}`;
  return changes.length > 0 ? "restarts nothing that is running" : undefined;
}

/** Text from a host must not be able to move the cursor or change the terminal's title. */
export function printable(text: string): string {
  return text.replace(
    /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** The fields of a change that JSON output promises. */
export function changeJson({ kind, item, key, profile, action, cause, declared, observed, diff }: Change): Change {
  return { kind, item, key, profile, action, cause, declared, observed, diff };
}
