import { randomBytes } from "node:crypto";
import { posix } from "node:path";
import * as z from "zod";
import { downloadLimit } from "../../../src/converge/download.js";
import { hostScript, layoutOf, scriptStep, type StagingStep, type Step } from "../../../src/converge/index.js";
import type { Change, Host, Kind, Layout, Observed, Planning, StatusCheck } from "../../../src/converge/index.js";
import { fingerprint } from "../../../src/hash.js";
import { sh } from "../../../src/shell.js";
import { clients } from "./clients.js";
import { signingStep } from "./keychain.js";
import { provedPath } from "./signing.js";

export interface Desktop {
  path: string;
  /** Sign it with the Mac's identity, unless it has a Team ID. */
  sign: boolean;
  /** Either a download, or the commit whose release has built the app. */
  url?: string;
  sha256?: string;
  teamId?: string;
  commit?: string;
}

const appliedDesktop = z.object({ path: z.string(), seal: z.string() });
type Applied = z.infer<typeof appliedDesktop>;

/** A seal is the line that `seal_of` prints in `templates/tcc/app.sh`. Each is empty when there is no sound app. */
interface Found {
  exists: boolean;
  open: boolean;
  writable: boolean;
  installed: string;
  /** What the declared app's seal was when it was last staged. */
  expected: string;
  staged: string;
  signer: string;
}

const workspace = ({ root }: Layout): string => `${root}/desktop`;
const stagingOf = ({ sha256, teamId, commit }: Desktop, layout: Layout): string =>
  `${workspace(layout)}/${fingerprint([sha256, teamId, commit])}`;

const readApp = (path: string): string =>
  `(${hostScript("tcc/app")}${sh`
  folder=${posix.dirname(path)}
  while [ ! -e "$folder" ]; do folder=$(dirname "$folder"); done
  [ ! -w "$folder" ] || printf 'writable '
  if exists ${path}; then printf 'exists '; ! is_open ${path} || printf open; fi
  echo
  seal_of ${path}`})`;

const readStaging = (staging: string, layout: Layout): string =>
  `(${hostScript("tcc/app")}${sh`
  printf '%s\\n' "$(cat ${staging}/seal)" "$(cat ${provedPath(layout)})"
  [ ! -d ${staging}/Hermes.app ] || seal_of ${staging}/Hermes.app`})`;

function appIn(observed: Observed, path: string): Pick<Found, "exists" | "open" | "writable" | "installed"> {
  const [flags = "", installed = ""] = observed.output(readApp(path)).split("\n");
  const has = (flag: string): boolean => flags.includes(flag);
  return { exists: has("exists"), open: has("open"), writable: has("writable"), installed };
}

function read(declared: Desktop, layout: Layout, observed: Observed): Found {
  const answer = observed.output(readStaging(stagingOf(declared, layout), layout));
  const [expected = "", signer = "", staged = ""] = answer.split("\n");
  return { ...appIn(observed, declared.path), expected, signer, staged };
}

function isDeclared(seal: string, { sign }: Desktop, { expected, signer }: Found): boolean {
  const hasTeam = seal.split(" ")[1] !== "-";
  return seal !== "" && seal === expected && (!sign || hasTeam || seal.includes(`H"${signer}"`));
}

function describeSeal(seal: string): string {
  const [hash, team, ...requirement] = seal.split(" ");
  if (!hash) return "an app whose signature is missing or broken";
  const certificate = /certificate \w+ = H"(\w+)"/.exec(requirement.join(" "))?.[1];
  const signer = team !== "-" ? `by team ${team}` : certificate ? `by certificate ${certificate}` : "ad hoc";
  return `build ${hash.slice(0, 12)}, signed ${signer}`;
}

const leftAlone = (path: string): string => `${path} is open, so it is left as it is: quit it, and apply again`;

/** This check has no probes of its own, because the kind's probes already cover it. */
const desktopCheck: StatusCheck = {
  probes: () => [],

  findings({ desktop: declared, machine }, observed) {
    if (!declared) return [];
    const { path } = declared;
    const found = read(declared, layoutOf(machine), observed);
    const topic = "desktop";
    if (isDeclared(found.installed, declared, found)) {
      return [{ topic, level: "ok", text: `${path} is ${describeSeal(found.installed)}` }];
    }
    const problem = found.exists ? "is not the declared app" : "is not installed";
    const next = found.open ? "quit it, and apply" : "apply the inventory";
    return [{ topic, level: "warning", text: `${path} ${problem}: ${next}` }];
  },
};

declare module "../../../src/converge/declaration.js" {
  interface Items {
    desktop?: Desktop;
  }
}

/** The desktop app. It is known by its signature, which covers every file in it. */
export const desktop: Kind<Desktop, Applied> = {
  section: "desktop",
  status: [desktopCheck],
  irreversible: (value) => [{ what: "the desktop app", value }],
  applied: appliedDesktop,

  probes: (declared, applied, { layout }) => [
    ...[declared, applied].flatMap((app) => (app ? [{ script: readApp(app.path) }] : [])),
    ...(declared ? [{ script: readStaging(stagingOf(declared, layout), layout) }] : []),
  ],

  plan(declared, applied, planning) {
    const moved = applied && applied.path !== declared?.path;
    if (moved && !planRemoval(applied, planning)) return applied;
    if (declared) return planApp(declared, moved ? undefined : applied, planning);
    if (applied) planning.plan.steps.tidy.push(prune(planning.layout, ""));
    return undefined;
  },
};

function planApp(declared: Desktop, applied: Applied | undefined, planning: Planning): Applied | undefined {
  const { plan, earlier, layout, observed } = planning;
  const { path } = declared;
  const found = read(declared, layout, observed);
  if (earlier.changedPaths.includes(provedPath(layout))) found.signer = "";
  plan.claims.push(path);
  if (isDeclared(found.installed, declared, found)) return { path, seal: found.installed };

  const staging = stagingOf(declared, layout);
  if (!isDeclared(found.staged, declared, found)) plan.steps.stage.push(stage(declared, staging));
  const change: Change = {
    kind: "desktop",
    item: path,
    action: found.exists ? "change" : "add",
    cause: applied && applied.seal !== found.installed ? "edited" : "pending",
    declared: declared.commit ? `built from ${declared.commit}` : `bundle ${declared.sha256}`,
    observed: found.exists ? describeSeal(found.installed) : undefined,
  };
  if (found.open) {
    postpone(change, planning);
    return applied;
  }
  plan.changes.push(change);
  if (!found.writable) {
    const problem = `${planning.machine.user} may not write to ${posix.dirname(path)}.`;
    plan.refuse(problem, "set desktop.folder to ~/Applications.");
  }
  if (found.exists) moveAside(path, applied ? workspace(layout) : layout.saved, planning);
  plan.moves.push({ from: `${staging}/Hermes.app`, to: path });
  plan.steps.tidy.push(prune(layout, staging));
  return { path, seal: found.staged };
}

/** Plans the app's removal. Returns false if the app is open, and so has to stay. */
function planRemoval({ path }: Applied, planning: Planning): boolean {
  const { exists, open } = appIn(planning.observed, path);
  const change: Change = { kind: "desktop", item: path, action: "remove", cause: "pending" };
  if (open) postpone(change, planning);
  else if (exists) {
    planning.plan.changes.push(change);
    moveAside(path, workspace(planning.layout), planning);
  }
  return !open;
}

function postpone(change: Change, { plan }: Planning): void {
  plan.postponed.push(change);
  plan.notes.push(leftAlone(change.item));
}

function moveAside(path: string, folder: string, { plan }: Planning): void {
  // Someone may have opened the app since the host was observed, so the swap checks again.
  plan.scripts.stop.push(hostScript("tcc/app"), sh`if is_open ${path}; then fail ${leftAlone(path)}; fi`);
  plan.moves.push({ from: path, to: `${folder}/Hermes.app.${randomBytes(4).toString("hex")}` });
}

function stage({ url = "", sha256 = "", teamId = "", commit = "", sign }: Desktop, staging: string): StagingStep {
  const lines = ({ machine }: Host): string[] => [
    hostScript("tcc/app"),
    hostScript("tcc/desktop", {
      staging,
      architecture: machine.platform === "darwin-arm64" ? "arm64" : "x86_64",
      bundle_id: clients.app.bundleId,
      url,
      sha256,
      team_id: teamId,
      commit,
      sign: sign ? "yes" : "",
    }),
  ];
  return signingStep(staging, "preparing the desktop app", lines, sign);
}

function prune(layout: Layout, keep: string): Step {
  const script = sh`for folder in ${workspace(layout)}/*; do [ "$folder" = ${keep} ] || rm -rf "$folder"; done`;
  return scriptStep("removing the previous desktop app", script, downloadLimit);
}
