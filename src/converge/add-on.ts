// A scope that adds to an agent has no service of its own, and so restarts the one that another scope recorded.
import { readAtStart, servedFolder } from "../hermes/profile-folders.js";
import { appliedIn } from "../operations/recover/previous.js";
import type { GatewayRole, Machine } from "./declaration.js";
import { confirmHealthy } from "./gateway/confirm.js";
import { drainIfWorking, undrain } from "./gateway/drain.js";
import type { Hold } from "./hold.js";
import { roleUnder, unlessStopped } from "./in-service.js";
import { switchesFor } from "./managers/switches.js";
import type { Manifest } from "./manifest.js";
import type { Plan } from "./plan.js";

export function restartOthersGateways(plan: Plan, others: Manifest[], holds: Hold[], machine: Machine): void {
  const readsChanged = ({ home, profiles = [] }: GatewayRole): boolean =>
    [home, ...profiles.map((name) => servedFolder(home, name))].some((folder) =>
      readAtStart.some((name) => plan.changedPaths.has(`${folder}/${name}`)),
    );
  const affected = others
    .flatMap((manifest) => Object.entries(appliedIn(manifest).services ?? {}))
    .flatMap(([name, service]) => (service.gateway && readsChanged(service.gateway) ? [{ name, ...service }] : []));
  const services = unlessStopped(affected, holds);
  const gateways = services.map((ref) => ({ ref, role: roleUnder(ref.gateway!, holds) }));
  for (const { ref, role } of gateways) {
    plan.scripts.undrain.push(undrain(role));
    plan.guarded.push(ref.name);
    plan.restarts.push(ref.name);
  }
  plan.drain.push(...drainIfWorking(gateways));
  plan.confirm.push(...confirmHealthy(gateways));
  const { off, on, backOn } = switchesFor(services, machine);
  plan.scripts.stop.push(...off);
  plan.scripts.start.push(...on);
  plan.scripts.undoStop.push(...off);
  plan.scripts.undoStart.push(...backOn);
}
