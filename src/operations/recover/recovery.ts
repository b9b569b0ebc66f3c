import { drainJobs, stopsJobRunner } from "../../../components/profiles/host/job-runner.js";
import { keys, learnSecrets } from "../../../components/settings/host/keys.js";
import { parseShared, PlanPart, type Host, type Planning } from "../../converge/index.js";
import { commit, type Operation } from "../../converge/commit.js";
import type { Hold } from "../../converge/hold.js";
import { observeServices, type Service } from "../../converge/in-service.js";
import { interrupt, type InterruptOptions } from "../../converge/interrupt.js";
import { withLock } from "../../converge/lock.js";
import { operator } from "../../converge/receipts.js";
import type { Transition } from "../../converge/transitions.js";
import { catching, FleetError } from "../../errors.js";
import { whenSettled } from "../inspect.js";
import { readAppliedHost, type AppliedHost } from "./applied-host.js";

export interface RecoveryRequest {
  profile?: string;
  reason?: string;
  /** A rollback may leave what it cannot put back. */
  partial?: boolean;
}

export interface RecoveryResult {
  /** `skipped`: the host has nothing that the command is for. */
  status: "stopped" | "started" | "restarted" | "rolled back" | "partly rolled back" | "held" | "skipped";
  notes: string[];
  /** Profiles from which a rollback took Preloop away. */
  ungoverned?: string[];
}

export function nothingRuns({ profile }: RecoveryRequest): RecoveryResult {
  return {
    status: "skipped",
    notes: [profile ? `it serves no profile ${profile}` : "no service of ours is installed"],
  };
}

/** The holds after this command. It replaces an earlier one of its own kind. */
export function withHold(holds: Hold[], action: Hold["action"], { profile, reason }: RecoveryRequest): Hold[] {
  const others = holds.filter((hold) => hold.action !== action || hold.profile !== profile);
  return [...others, { action, profile, by: operator(), at: new Date().toISOString().replace(/\.\d+/, ""), reason }];
}

/** One command on one host, under its lock. The command fills `plan`, and then has it carried out. */
export class Recovery {
  readonly plan = new PlanPart();
  readonly planning: Pick<Planning, "plan" | "observed" | "machine" | "layout" | "lookFurther">;

  private constructor(
    private readonly host: Host,
    private readonly receipt: Operation["receipt"],
    readonly hostState: AppliedHost,
  ) {
    const [{ machine, layout }, { observed }] = [host, hostState];
    this.planning = { plan: this.plan, observed, machine, layout, lookFurther: (probes) => observed.add(host, probes) };
  }

  static on(
    host: Host,
    action: string,
    request: RecoveryRequest,
    work: (run: Recovery) => Promise<RecoveryResult>,
  ): Promise<RecoveryResult> {
    return withLock(host, async (run) => {
      const hostState = await whenSettled(host, () => readAppliedHost(host));
      await learnHostsSecrets(host, hostState);
      return work(new Recovery(host, { run, action, profile: request.profile, reason: request.reason }, hostState));
    });
  }

  /** Plans these transitions. `holds` are those that stand once the command is done. */
  async interrupt(transitions: Transition[], holds: Hold[], options?: InterruptOptions): Promise<void> {
    const { services, manifest } = this.hostState;
    const affected = services.filter((one) => transitions.some(({ name }) => name === one.name));
    interrupt(transitions, await observeServices(affected, holds, this.planning), this.planning, options);
    if (stopsJobRunner(transitions)) drainJobs(manifest?.applied.profiles?.jobsDrainSeconds ?? 0, this.planning);
  }

  async carryOut(doing: string): Promise<void> {
    await commit(this.host, { receipt: this.receipt, plan: this.plan, doing });
  }
}

/** These services restart, whether or not anything that they watch has changed. */
export function restartsOf(services: Service[]): Transition[] {
  const running = services.filter(({ state }) => state !== "waiting").map(({ name }) => name);
  return [...new Set(running)].sort().map((name) => ({ name, action: "restart" }));
}

/** A failing gateway's output is shown, and with no secret source at hand, only its own files say what to hide. */
async function learnHostsSecrets(host: Host, { manifest, observed }: AppliedHost): Promise<void> {
  const applied = manifest?.applied.keys ?? {};
  await observed.add(host, keys.probes!(undefined, applied, host));
  for (const [path, ours] of Object.entries(applied)) {
    // A file that is broken or unreadable must not stand in the way of a stop.
    const file = catching(FleetError, () => parseShared(path, observed));
    if (!(file instanceof FleetError)) learnSecrets(file, {}, ours, host.redactor);
  }
}
