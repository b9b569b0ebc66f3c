import { sh } from "../../shell.js";
import type { GatewayRole } from "../declaration.js";
import type { Host } from "../host.js";
import type { ServiceRef, ServiceStatus } from "../managers/manager.js";
import type { Step } from "../plan.js";
import { poll } from "../poll.js";
import { checkGateway, type Health } from "./health.js";

/** A gateway that has not noticed the marker by now is not going to. */
const noticeWithinSeconds = 15;

const markerOf = (role: GatewayRole): string => `${role.home}/.drain_request.json`;

/** Makes the gateway refuse new turns, and waits for those in flight, up to the operator's limit. */
export function drain(service: ServiceRef, role: GatewayRole): Step {
  return drainBy((host) => checkGateway(host, service, role), role);
}

export function drainBy(check: (host: Host) => Promise<[Health, ServiceStatus]>, role: GatewayRole): Step {
  return {
    doing: "draining the gateway",
    async run(host) {
      await host.run("draining the gateway", sh`echo '{}' >${markerOf(role)}`);
      let holding = 0;
      for await (const elapsedSeconds of poll(role.drainSeconds)) {
        // Until the gateway says that it is draining, its count of work leaves out API turns.
        const [{ state, work }, status] = await check(host);
        if (status.state !== "running") return;
        if (state === "draining" ? work === 0 : elapsedSeconds > noticeWithinSeconds) return;
        if (work !== holding) host.progress(`draining the gateway: ${work} in flight, for up to ${role.drainSeconds}s`);
        holding = work;
      }
      host.progress(`the drain limit of ${role.drainSeconds}s has passed, with ${holding} in flight`);
    },
  };
}

export function undrain(role: GatewayRole): string {
  return sh`rm -f ${markerOf(role)}`;
}
