// The pinned CLI: one npm prefix per version, so that the old one serves until the command is swapped.
import { runWithRetries, scriptStep } from "../../../src/converge/index.js";
import type { Machine, Planning, Probe, StagingStep, Step } from "../../../src/converge/index.js";
import { sh } from "../../../src/shell.js";
import { envelopeIn } from "./envelope.js";
import type { Cotal } from "./items.js";
import { programPath, versionsFolder } from "./places.js";

const label = { kind: "cotal", item: "cotal" };

/** Shell that runs the pinned CLI. Without the last variable, even a question may install Cotal's connectors. */
export function cotalCommand(
  { version, path }: Pick<Cotal, "version" | "path">,
  machine: Machine,
  words: string[],
): string {
  const program = programPath(machine, version);
  return sh`PATH=${path}:$PATH DO_NOT_TRACK=1 COTAL_SKIP_CONNECTOR_SEED=1 ${program} ${words} --json </dev/null`;
}

const askVersion = (cotal: Cotal, machine: Machine): string => cotalCommand(cotal, machine, ["version"]);
const listMissing = ({ path }: Cotal): string =>
  sh`(PATH=${path}; for tool in node npm uv; do command -v $tool >/dev/null || echo $tool; done)`;

export function cliProbes(cotal: Cotal, machine: Machine): Probe[] {
  return [{ script: askVersion(cotal, machine) }, { script: listMissing(cotal) }];
}

export function planCli(cotal: Cotal | undefined, applied: string | undefined, planning: Planning): void {
  const { plan, observed, machine, redactor } = planning;
  if (!cotal) {
    plan.changes.push({ ...label, action: "remove", cause: "pending", observed: applied });
    plan.steps.tidy.push(prune(machine, []));
    return;
  }
  const { version } = cotal;
  const found = envelopeIn(observed.output(askVersion(cotal, machine)))?.result?.version;
  requireTools(cotal, found === version, planning);
  if (found !== version) plan.steps.stage.push(install(cotal, machine));
  if (applied && applied !== version) plan.steps.tidy.push(prune(machine, [version, applied]));
  if (found === version) return;
  const isDamaged = applied === version;
  plan.changes.push({
    ...label,
    action: applied ? "change" : "add",
    cause: isDamaged ? "edited" : "pending",
    declared: version,
    observed: isDamaged ? redactor.text(found ?? "missing or damaged") : applied,
    at: ["cotal", "version"],
  });
}

function requireTools(cotal: Cotal, isInstalled: boolean, { plan, observed }: Planning): void {
  const hasSeats = Object.values(cotal.seats).some(({ service }) => service);
  const needed = [...(isInstalled ? [] : ["node", "npm"]), ...(hasSeats ? ["uv"] : [])];
  const missing = needed.filter((tool) => observed.output(listMissing(cotal)).split("\n").includes(tool));
  if (missing.length === 0) return;
  plan.refuse(
    `Cotal needs ${missing.join(", ")}, which the host lacks in ${cotal.path}.`,
    "install Node 22.10 or later with npm, and uv for seats; or name their folders in gateway.environment.PATH.",
  );
}

function install({ version, path }: Cotal, machine: Machine): StagingStep {
  const doing = `installing Cotal ${version}`;
  const [prefix, unfinished] = [`${versionsFolder(machine)}/${version}`, `${versionsFolder(machine)}/unfinished`];
  // With --engine-strict, it is the release itself that says which Node it needs.
  const script = sh`
    PATH=${path}:$PATH
    rm -rf ${unfinished} && mkdir -p ${unfinished}
    if ! said=$(npm install --global --prefix ${unfinished} --engine-strict --no-audit --no-fund --no-update-notifier \\
      ${`cotal-ai@${version}`} 2>&1 </dev/null); then
      rm -rf ${unfinished}
      case $said in (*"code ECONN"* | *"code ETIMEDOUT"* | *"code EAI_AGAIN"* | *"code E5"*) retry_later "$said" ;; esac
      fail "$said"
    fi
    rm -rf ${prefix} && mv ${unfinished} ${prefix}
    DO_NOT_TRACK=1 ${programPath(machine, version)} version --json </dev/null >&2`;
  return { makes: prefix, doing, run: (host) => runWithRetries(host, doing, script) };
}

function prune(machine: Machine, keep: string[]): Step {
  const script = sh`
    for folder in ${versionsFolder(machine)}/*; do
      for kept in ${keep}; do [ "\${folder##*/}" != "$kept" ] || continue 2; done
      rm -rf "$folder"
    done`;
  return scriptStep("removing old versions of Cotal", script, { timeoutMs: 5 * 60_000 });
}
