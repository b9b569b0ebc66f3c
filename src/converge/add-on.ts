// A scope that adds to an agent has no service of its own, and so restarts the one that another scope recorded.
import { readAtStart, servedFolder } from "../hermes/profile-folders.js";
import { roleUnder, unlessStopped, type Service } from "./holds/in-service.js";
import { switchesFor } from "./managers/switches.js";
import type { GatewayRole, Machine } from "./declaration.js";
import { confirmHealthy } from "./gateway/confirm.js";
import { drain, undrain } from "./gateway/drain.js";
import { checkGateway } from "./gateway/health.js";
import type { Hold } from "./holds/hold.js";
import { appliedIn } from "./holds/previous.js";
import type { Manifest } from "./manifest.js";
import type { Plan, Step } from "./plan.js";

export function restartOthersGateways(plan: Plan, others: Manifest[], holds: Hold[], machine: Machine): void {
  const readsChanged = ({ home, profiles = [] }: GatewayRole): boolean =>
    [home, ...profiles.map((name) => servedFolder(home, name))].some((folder) =>
      readAtStart.some((name) => plan.changedPaths.has(`${folder}/${name}`)),
    );
  const affected = others
    .flatMap((manifest) => Object.entries(appliedIn(manifest).services ?? {}))
    .flatMap(([name, service]) => (service.gateway && readsChanged(service.gateway) ? [{ name, ...service }] : []));
  const services = unlessStopped(affected, holds);
  for (const service of services) {
    const role = roleUnder(service.gateway!, holds);
    if (role.drainSeconds > 0) plan.drain.push(drainIfWorking(service, role));
    plan.scripts.undrain.push(undrain(role));
    plan.confirm.push(confirmHealthy(service, role));
    plan.guarded.push(service.name);
    plan.restarts.push(service.name);
  }
  const { off, on, backOn } = switchesFor(services, machine);
  plan.scripts.stop.push(...off);
  plan.scripts.start.push(...on);
  plan.scripts.undoStop.push(...off);
  plan.scripts.undoStart.push(...backOn);
}

function drainIfWorking(service: Service, role: GatewayRole): Step {
  const step = drain(service, role);
  return {
    ...step,
    async run(host) {
      const [{ state }] = await checkGateway(host, service, role);
      if (state === "serving" || state === "disconnected" || state === "draining") await step.run(host);
    },
  };
}
