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

/** A service that reports no health counts as started if, a moment later, it still runs and was not restarted. */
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

/** Builds an error that includes the service's last output, which usually shows the real cause. */
export async function withOutput(host: Host, service: ServiceRef, problem: string, since: number): Promise<FleetError> {
  const { launchedAt = since } = await checkService(host, service);
  const script = managerOf(host.machine).output(service, Math.min(since, launchedAt), host.machine);
  const output = host.redactor.text((await observe(host, [{ script }])).output(script));
  return new FleetError(output.trim() ? `${problem} Its last output:\n${lastLines(output)}` : problem);
}
