// The one place that plans how a service is drained, stopped, started and checked.
import { sh } from "../shell.js";
import { confirmStarted } from "./confirm-started.js";
import type { GatewayRole } from "./declaration.js";
import { confirmHealthy } from "./gateway/confirm.js";
import { drain, takesWork, undrain } from "./gateway/drain.js";
import { healthOf, type GatewayRef } from "./gateway/health.js";
import { managerOf } from "./managers/index.js";
import {
  switchLimit,
  type ManagerContext,
  type ServiceStatus,
  type ServiceUpdate,
  type Switchable,
} from "./managers/manager.js";
import { scriptStep } from "./plan.js";
import type { Transition } from "./transitions.js";

/** A service as it was observed. */
export interface Subject extends Switchable {
  was: ServiceStatus;
  /** What the gateway must serve after the change, or what it served if it is to stop. */
  gateway?: GatewayRole;
}

export interface InterruptOptions {
  /** The definitions that change too. Without them, the services are switched off and on as they are installed. */
  updates?: ServiceUpdate[];
  /** If a service does not come up, the command fails but the change is not rolled back. */
  keepOnFailure?: boolean;
}

/** Adds the steps and scripts of these transitions to the plan. `observed` must include each gateway's health. */
export function interrupt(
  transitions: Transition[],
  subjects: Subject[],
  context: ManagerContext,
  { updates, keepOnFailure }: InterruptOptions = {},
): void {
  const { plan, observed, machine } = context;
  const { scripts, steps } = plan;
  const which = (...actions: Transition["action"][]): Subject[] =>
    subjects.filter((one) => transitions.some(({ name, action }) => name === one.name && actions.includes(action)));
  const [goingDown, comingUp] = [which("stop", "restart"), which("start", "restart")];
  const gateways = gatewaysAmong(goingDown).map((one) => ({
    ...one,
    health: healthOf(one.role, one.ref.was, observed),
  }));
  plan.transitions.push(...transitions);
  plan.guarded.push(...(updates ?? goingDown).map(({ name }) => name));

  steps.drain.push(...drain(gateways.filter(({ health }) => takesWork(health))));
  // The drain marker is also removed before folders move, or it would move along with a profile's folder.
  scripts.afterStop.push(...gatewaysAmong(which("stop")).map(({ role }) => undrain(role)));
  scripts.undrain.push(...gatewaysAmong(which("stop", "restart", "start")).map(({ role }) => undrain(role)));

  const manager = managerOf(machine);
  if (updates) {
    scripts.start.push(...gatewaysAmong(comingUp).map(({ role }) => sh`[ -d ${role.home} ] || mkdir -p ${role.home}`));
    if (updates.length > 0) manager.carryOut(updates, context);
  } else {
    const off = manager.switchOff(goingDown, machine);
    scripts.stop.push(...off);
    scripts.undoStop.push(...off);
    scripts.undoStart.push(...manager.switchOn(goingDown, machine, "guard"));
    scripts.start.push(...manager.switchOn(which("restart"), machine));
    // A stopped service starts only after its hold is lifted for good, so that an apply can repair a failed start.
    const starting = manager.switchOn(which("start"), machine);
    if (starting.length > 0) steps.afterConfirm.push(scriptStep("starting", starting.join("\n"), switchLimit));
  }

  const isNewProcess = (one: Subject): boolean => one.was.state !== "running" || goingDown.includes(one);
  const programs = comingUp.filter((one) => !one.gateway && one.state === "running" && isNewProcess(one));
  const proofs = [...confirmHealthy(gatewaysAmong(comingUp)), ...programs.map(confirmStarted)];
  steps[keepOnFailure ? "afterConfirm" : "health"].push(...proofs);
  const served = gateways.filter(({ health }) => health.state === "serving");
  steps.afterUndo.push(
    ...confirmHealthy(served.map(({ ref, role }) => ({ ref, role: { ...role, channels: [], profiles: [] } }))),
  );
}

function gatewaysAmong(subjects: Subject[]): (GatewayRef & { ref: Subject })[] {
  return subjects.flatMap((ref) => (ref.gateway ? { ref, role: ref.gateway } : []));
}
