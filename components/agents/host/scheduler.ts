// What runs an agent's jobs, and whether it has had the chance to.
import * as z from "zod";
import { clockOf } from "../../../src/converge/clock.js";
import type { LiveGateway } from "../../../src/converge/gateway/liveness.js";
import { layoutOf, shortNameOf, type Observed, type Probe, type Target } from "../../../src/converge/index.js";
import { managerOf } from "../../../src/converge/managers/index.js";
import { parseJson } from "../../../src/json.js";
import { sh } from "../../../src/shell.js";
import { jobRunnerName, runsFolder } from "../../profiles/host/job-runner.js";
import { refsOf } from "../../service/host/services.js";
import type { DeclaredAgent } from "../declared.js";
import type { Scheduler } from "./job-health.js";

const heartbeatPath = (home: string): string => `${home}/state/gateway.heartbeat`;
const heartbeatSchema = z.object({ updated_at: z.string(), monotonic: z.number() });

const hasRunInFlight = (profile: string, { machine }: Target): string => sh`
  _pid=$(read_small ${`${runsFolder(layoutOf(machine))}/${profile}`} 64) && command_has "$_pid" tick`;

/** Our service, where the gateway that the agent shares runs only the default profile's jobs. */
function runnerOf({ folder, gateway }: DeclaredAgent, { services = {} }: Target): string | undefined {
  return gateway?.role.home === folder
    ? undefined
    : Object.keys(services).find((name) => shortNameOf(name) === jobRunnerName);
}

export function schedulerProbes(agent: DeclaredAgent, target: Target): Probe[] {
  if (!agent.gateway) return [];
  const ofRunner = runnerOf(agent, target) ? [{ script: hasRunInFlight(agent.profile, target) }] : [];
  return [{ file: heartbeatPath(agent.gateway.role.home) }, ...ofRunner];
}

export function schedulerOf(agent: DeclaredAgent, gateway: LiveGateway, target: Target, observed: Observed): Scheduler {
  const { machine, services } = target;
  const { wokeAt = 0, bootedAt } = clockOf(machine, observed);
  const runner = runnerOf(agent, target);
  // All services, as the plan asks, so that the host is asked once.
  const { state, startedAt = 0 } = runner
    ? managerOf(machine).read(refsOf(services), observed, machine).get(runner)!
    : gateway.status;

  // The heartbeat's monotonic clock starts at boot, and stands still while the machine sleeps.
  const file = observed.fileOrProblem(heartbeatPath(gateway.role.home));
  const beat = file instanceof Error ? undefined : parseJson(heartbeatSchema, file?.bytes.toString());
  const slept = beat && bootedAt ? Date.parse(beat.updated_at) / 1000 - bootedAt - beat.monotonic : 0;
  return {
    activeSince: Math.max(startedAt, wokeAt),
    sleptSeconds: slept > 0 ? slept : 0,
    isBusy: Boolean(runner) && observed.succeeded(hasRunInFlight(agent.profile, target)),
    isDown: state !== "running",
  };
}
