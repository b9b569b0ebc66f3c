import { FleetError } from "../../errors.js";
import { sh } from "../../shell.js";
import type { GatewayRole, Machine } from "../declaration.js";
import type { Planning } from "../kinds/kind.js";
import type { ServiceRef, ServiceStatus, Transition } from "../managers/manager.js";
import type { Observed, Probe } from "../observe.js";
import { ownerOf } from "../profiles/whereabouts.js";
import { confirmHealthy } from "./confirm.js";
import { drain, undrain } from "./drain.js";
import { healthOf, healthProbes } from "./health.js";
import { profileRivalProbes, profileRivalsOf } from "./profile-rivals.js";
import { rivalProbes, rivalsOf } from "./rivals.js";

export interface Gateway {
  ref: ServiceRef;
  role: GatewayRole;
  status: ServiceStatus;
  /** Every service of this scope, itself included. */
  all: ServiceStatus[];
}

export function gatewayProbes(role: GatewayRole, machine: Machine): Probe[] {
  return [...healthProbes(role.home), ...rivalProbes(machine), ...profileRivalProbes(role)];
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

  const ownRivals = rivalsOf(gateway, planning).map((rival) => ({ ...rival, ...owner }));
  for (const { name, remedy, profile } of [...ownRivals, ...profileRivalsOf(gateway, planning)]) {
    const served = profile ? `profile ${profile}` : role.home;
    plan.changes.push({ kind: "rival", item: name, ...(profile && { profile }), action: "remove", cause: "edited" });
    plan.refusals.push(new FleetError(`another gateway is set to serve ${served}: ${name}.`, remedy));
  }
  if (!transition?.starts) return;

  const { state } = healthOf(role, status, observed);
  const takesWork = state === "serving" || state === "disconnected" || state === "draining";
  if (takesWork && role.drainSeconds > 0) plan.drain.push(drain(ref, role));
  plan.scripts.undrain.push(undrain(role));
  plan.scripts.start.push(sh`mkdir -p ${role.home}`);
  plan.confirm.push(confirmHealthy(ref, role));
  if (state === "serving") plan.afterUndo.push(confirmHealthy(ref, { ...role, channels: [], profiles: [] }));
}
