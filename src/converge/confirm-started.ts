import { setTimeout as sleep } from "node:timers/promises";
import { FleetError } from "../errors.js";
import { lastLines, type Host } from "./host.js";
import { managerOf } from "./managers/index.js";
import type { ServiceRef, ServiceStatus } from "./managers/manager.js";
import { observe } from "./observe.js";
import type { Step } from "./plan.js";

const settleMs = 1000;

export async function checkService(host: Host, service: ServiceRef): Promise<ServiceStatus> {
  const manager = managerOf(host.machine);
  const observed = await observe(host, manager.probes([service], host.machine));
  return manager.read([service], observed, host.machine).get(service.name)!;
}

/** For a service with no health of its own to report: it must still be on its first run a moment later. */
export function confirmStarted(service: ServiceRef): Step {
  return {
    doing: `checking that ${service.name} runs`,
    async run(host) {
      await sleep(settleMs);
      const status = await checkService(host, service);
      if (status.state === "running" && status.restarts === 0) return;
      throw await withOutput(host, service, `${service.name} did not stay up.`, status.startedAt ?? 0);
    },
  };
}

/** An error that carries what the service itself said, which is usually the real cause. */
export async function withOutput(host: Host, service: ServiceRef, problem: string, since: number): Promise<FleetError> {
  const script = managerOf(host.machine).output(service, since, host.machine);
  const output = host.redactor.text((await observe(host, [{ script }])).output(script));
  return new FleetError(output.trim() ? `${problem} Its last output:\n${lastLines(output)}` : problem);
}
