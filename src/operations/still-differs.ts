// What to tell an operator whose change was made, and was gone again when the host was read back.
import type { Change } from "../converge/change.js";
import { FleetError } from "../errors.js";
import type { Json } from "../json.js";

type Explanation = [why: string, next: string];

const mostChanges = 3;
const mostDiffLines = 8;
const mostCharacters = 200;

const byKind: Record<string, Explanation> = {
  keys: [
    "Hermes, or one of its plugins, probably rewrote it as it started.",
    "declare the value that Hermes gives it, or take the key out of the inventory; then apply.",
  ],
  installer: [
    "Its script succeeded, but did not leave what its check looks for.",
    "run the check on the host, as the agent and without secrets, and correct the script or the check.",
  ],
  persona: [
    "Hermes probably rewrote it as it started, as it does a persona that it takes for a placeholder.",
    "give the persona text of your own, or take it out of the inventory.",
  ],
  skill: [
    "Hermes probably rewrote it as it started, as it does its own records and the skills that it bundles.",
    "take that file out of the declared folder, or rename the skill.",
  ],
  script: [
    "A job that ran meanwhile probably rewrote it.",
    "have the script keep its data in another file, and apply again.",
  ],
  job: [
    "Hermes's scheduler, or someone in a chat, probably changed the job.",
    "declare what was found, or look for the job's name in the gateway's log.",
  ],
  plugin: [
    "The plugin probably changes its own files as it loads.",
    "pin a commit that does not, or take the plugin out of the inventory.",
  ],
  profile: [
    "A process that still uses the profile, such as a chat or the desktop app, probably wrote to its folder.",
    "end that process, and apply again.",
  ],
  service: [
    "The service probably stopped right after it started, or another tool manages it too.",
    'read its output with "hermes-fleet logs", correct the cause, and apply again.',
  ],
  rival: [
    "Something on the host, such as a login item or the desktop app, probably started another gateway.",
    "turn that off, and apply again.",
  ],
  release: [
    'Something on the host, such as "hermes update", probably changed the installed release.',
    "let it finish or turn it off, and apply again.",
  ],
};

const otherwise: Explanation = [
  "Another program on the host, such as a service that was just started, probably rewrote it.",
  "stop that program from writing it, or take it out of the inventory.",
];

const neverApplied: Explanation = [
  "What is declared for it probably changed during the run, as a secret or a file in the project can.",
  "apply again.",
];

/** Takes what a plan finds after the action that `after` names. Like every change, these are already redacted. */
export function requireNoDifference([first, ...more]: readonly Change[], after = "the change"): void {
  if (first) throw stillDiffers(after, first, ...more);
}

export function stillDiffers(after: string, ...changes: [Change, ...Change[]]): FleetError {
  const [first] = changes;
  const shown = changes.slice(0, mostChanges);
  const lines = shown.flatMap((change) => [
    `${change === first ? `after ${after}, ` : "  "}${[change.item, change.key].join(" ").trim()} still differs.`,
    ...detailsOf(change).map(
      (line) => `    ${line.length > mostCharacters ? `${line.slice(0, mostCharacters)}...` : line}`,
    ),
  ]);
  if (changes.length > shown.length) lines.push(`  So do ${changes.length - shown.length} more.`);
  const [why, next] = explanationOf(first);
  return new FleetError([...lines, `  ${why}`].join("\n"), next);
}

/** Keys and installers are recorded as applied, so one that is still pending was redeclared during the run. */
function explanationOf({ kind, cause, action }: Change): Explanation {
  if (["keys", "installer"].includes(kind) && cause === "pending" && action !== "remove") return neverApplied;
  return byKind[kind] ?? otherwise;
}

function detailsOf({ action, declared, observed, diff }: Change): string[] {
  if (diff) {
    const lines = diff.split("\n");
    const more = lines.length > mostDiffLines ? [`and ${lines.length - mostDiffLines} more lines`] : [];
    return ["Found (-) and declared (+):", ...lines.slice(0, mostDiffLines), ...more];
  }
  const text = (value: Json | undefined, unknown: string): string =>
    value === undefined ? unknown : JSON.stringify(value);
  const found = { add: "nothing", change: "something else", remove: "it is still there" }[action];
  return [
    `Declared: ${text(declared, action === "remove" ? "nothing" : "what this run wrote")}`,
    `Found: ${text(observed, found)}`,
  ];
}
