import { withOutput } from "../../../src/converge/confirm-started.js";
import { gatewaysOf } from "../../../src/converge/gateway/declared.js";
import { checkGateways } from "../../../src/converge/gateway/health.js";
import { livenessProbes, readLiveness } from "../../../src/converge/gateway/liveness.js";
import { observe, poll, type Step } from "../../../src/converge/index.js";
import { sh } from "../../../src/shell.js";

/** Every gateway must be serving each time we look, and as the same process: a restart between looks is a crash. */
export function soak(seconds: number): Step {
  return {
    doing: `soaking for ${seconds}s`,
    async run(host) {
      const gateways = gatewaysOf(host.target);
      if (gateways.length === 0) return;
      const first = new Map<string, { pid?: number; startedAt?: number }>();
      for await (const elapsed of poll(seconds)) {
        // If the run has lost its lock, the guard has put the old gateway back, and that must not pass for the new.
        await host.run(
          "soaking",
          sh`[ -f ${host.layout.transaction}/armed ] || fail "the host has undone this change"`,
        );
        for (const { ref, health, status } of await checkGateways(host, gateways)) {
          const { state, reason } = health;
          const { pid, startedAt = 0 } = first.get(ref.name) ?? status;
          first.set(ref.name, { pid, startedAt });
          if (state === "serving" && status.pid === pid) continue;
          const finding = state === "serving" ? "had restarted" : `was ${state}${reason ? ` (${reason})` : ""}`;
          const problem = `${Math.round(elapsed)}s into a soak of ${seconds}s, ${ref.name} ${finding}.`;
          throw await withOutput(host, ref, problem, startedAt);
        }
      }
      // A gateway that has frozen keeps its process and its last report.
      const observed = await observe(host, livenessProbes(gateways, host.machine));
      const hung = readLiveness(gateways, observed, host.machine).find(({ liveness }) => liveness.state === "hung");
      if (!hung) return;
      const problem = `after a soak of ${seconds}s, ${hung.ref.name} was hung (${hung.liveness.reason}).`;
      throw await withOutput(host, hung.ref, problem, hung.status.startedAt ?? 0);
    },
  };
}
