import { sh } from "../../shell.js";
import { planRivals } from "../adoption/plan.js";
import { markersProbe } from "../adoption/retire-as-root.js";
import type { GatewayRole, Machine } from "../declaration.js";
import type { Planning } from "../kinds/kind.js";
import type { ServiceRef, ServiceStatus, Transition } from "../managers/manager.js";
import type { Observed, Probe } from "../observe.js";
import { ownerOf } from "../profiles/whereabouts.js";
import { confirmHealthy } from "./confirm.js";
import { drain, undrain } from "./drain.js";
import { healthOf, healthProbes } from "./health.js";
import { rivalProbes, rivalsOf } from "./rivals.js";

export interface Gateway {
  ref: ServiceRef;
  role: GatewayRole;
  status: ServiceStatus;
  /** Every service of this scope, itself included. */
  all: ServiceStatus[];
}

export function gatewayProbes(role: GatewayRole, machine: Machine): Probe[] {
  return [...healthProbes(role.home), ...rivalProbes(role, machine), markersProbe];
}

/** A gateway that crashes over and over is running for part of the time, and must not pass for sound then. */
export function seeThroughCrashLoop(role: GatewayRole, status: ServiceStatus, observed: Observed): ServiceStatus {
  return healthOf(role, status, observed).state === "crash-looping" ? { ...status, state: "restarting" } : status;
}

/** What a gateway needs beyond any other service: no rival, a drain before it stops, and proof that it serves. */
export function planGateway(gateway: Gateway, transition: Transition | undefined, planning: Planning): void {
  const { ref, role, status } = gateway;
  const { plan, observed } = planning;

  const owner = ownerOf(role.home);
  for (const change of plan.changes) if (change.item === ref.name) Object.assign(change, owner);

  planRivals(rivalsOf(gateway, planning, plan.moves), role, planning);
  if (!transition?.starts) return;

  const { state } = healthOf(role, status, observed);
  const takesWork = state === "serving" || state === "disconnected" || state === "draining";
  if (takesWork && role.drainSeconds > 0) plan.drain.push(drain(ref, role));
  plan.scripts.undrain.push(undrain(role));
  plan.scripts.start.push(sh`mkdir -p ${role.home}`);
  plan.confirm.push(confirmHealthy(ref, role));
  if (state === "serving") plan.afterUndo.push(confirmHealthy(ref, { ...role, channels: [], profiles: [] }));
}
