import { planRivals } from "../../../components/adoption/host/plan.js";
import { markersProbe } from "../../../components/adoption/host/retire-as-root.js";
import { rivalProbes, rivalsOf } from "../../../components/adoption/host/rivals.js";
import { sh } from "../../shell.js";
import type { GatewayRole, Machine } from "../declaration.js";
import type { Planning } from "../kind.js";
import type { ServiceStatus } from "../managers/manager.js";
import type { Observed, Probe } from "../observe.js";
import { ownerOf } from "../profile-location.js";
import { confirmHealthy } from "./confirm.js";
import { drain, takesWork, undrain } from "./drain.js";
import { healthOf, healthProbes, reportProblem, type GatewayRef } from "./health.js";

export interface Gateway extends GatewayRef {
  status: ServiceStatus;
  /** Every service of this scope, itself included. */
  all: ServiceStatus[];
  /** The plan starts it, or starts it again. */
  starts: boolean;
}

export function gatewayProbes(role: GatewayRole, machine: Machine): Probe[] {
  return [...healthProbes(role.home), ...rivalProbes(role, machine), markersProbe];
}

/** A gateway that crashes over and over is running for part of the time, and must not pass for sound then. */
export function seeThroughCrashLoop(role: GatewayRole, status: ServiceStatus, observed: Observed): ServiceStatus {
  return healthOf(role, status, observed).state === "crash-looping" ? { ...status, state: "restarting" } : status;
}

/** What gateways need beyond any other service: no rival, a drain before they stop, and proof that they serve. */
export function planGateways(gateways: Gateway[], planning: Planning): void {
  const { plan, observed } = planning;
  for (const gateway of gateways) {
    const owner = ownerOf(gateway.role.home);
    for (const change of plan.changes) if (change.item === gateway.ref.name) Object.assign(change, owner);
    const problem = reportProblem(gateway.role.home, observed);
    if (problem) plan.notes.push(`the gateway's health is not known: ${problem}`);
    planRivals(rivalsOf(gateway, planning, plan.moves), gateway.role, planning);
  }

  const starting = gateways
    .filter(({ starts }) => starts)
    .map(({ ref, role, status }) => ({ ref, role, health: healthOf(role, status, observed) }));
  for (const { role } of starting) {
    plan.scripts.undrain.push(undrain(role));
    plan.scripts.start.push(sh`[ -d ${role.home} ] || mkdir -p ${role.home}`);
  }
  plan.drain.push(...drain(starting.filter(({ health }) => takesWork(health))));
  plan.confirm.push(...confirmHealthy(starting));
  const served = starting.filter(({ health }) => health.state === "serving");
  plan.afterUndo.push(
    ...confirmHealthy(served.map(({ ref, role }) => ({ ref, role: { ...role, channels: [], profiles: [] } }))),
  );
}
