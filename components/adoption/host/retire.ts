// Retires a gateway that the account itself runs. It is all part of the swap, so the guard alone can undo it.
import { hostScript, onMac, PlanPart, systemOf, type Planning } from "../../../src/converge/index.js";
import { sh } from "../../../src/shell.js";
import type { Definition } from "./definitions.js";

export function retireService(definition: Definition, { plan, machine }: Planning): void {
  // Disabling is not enough: while a file with its own name exists, every start of Hermes rewrites it.
  for (const path of [definition.path, ...definition.parts]) {
    plan.writes.push({ path, keepCopy: !/\.wants\/[^/]+$/.test(path) });
  }
  if (onMac(machine)) retireAgent(definition, plan);
  else retireUnit(definition, plan);
}

function retireUnit({ name, upIn }: Definition, { scripts }: PlanPart): void {
  const reload = ["systemctl --user daemon-reload", sh`systemctl --user reset-failed -- ${name} 2>/dev/null || true`];
  scripts.start.push(...reload);
  scripts.undoStart.push(...reload);
  if (upIn.length === 0) return;
  scripts.stop.push(sh`systemctl --user stop -- ${name}`);
  scripts.undoStart.push(sh`systemctl --user start --no-block -- ${name}`);
}

function retireAgent({ name, path, upIn, pid }: Definition, { scripts }: PlanPart): void {
  const functions = hostScript("host/launchd");
  for (const script of [scripts.stop, scripts.undoStart]) if (!script.includes(functions)) script.push(functions);
  for (const domain of upIn) {
    scripts.stop.push(sh`unload_job ${domain} ${name}`);
    scripts.undoStart.push(sh`(is_loaded ${domain} ${name} || load_job ${domain} ${name} ${path})`);
    if (pid) scripts.undoStart.push(sh`launchctl kickstart "$(launchd_domain ${domain})"/${name}`);
  }
}

/** A bootout does not wait for a program behind osascript, and our gateway cannot start while that uses the home. */
export function awaitExit(pid: number, { plan }: Planning): void {
  plan.scripts.stop.push(hostScript("adoption/adopt"), sh`await_exit ${pid}`);
}

export function retireProcess(pid: number, folder: string, { plan: { scripts }, machine }: Planning): void {
  const system = systemOf(machine);
  scripts.stop.push(hostScript("adoption/adopt"), sh`note_process_${system} ${pid}`, sh`stop_process ${pid}`);
  // If the rollback comes before the stop, the process is still there.
  scripts.undoStart.push(hostScript("adoption/adopt"), sh`is_gateway ${pid} || revive_${system} ${pid} ${folder}`);
}
