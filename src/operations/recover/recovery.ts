import { posix } from "node:path";
import { drainJobs } from "../../../components/profiles/host/job-runner.js";
import { confirmHealthy } from "../../converge/gateway/confirm.js";
import { drain, takesWork, undrain } from "../../converge/gateway/drain.js";
import { checkGateways } from "../../converge/gateway/health.js";
import type { Hold } from "../../converge/hold.js";
import type { Host } from "../../converge/host.js";
import { roleUnder, type Service } from "../../converge/in-service.js";
import { withLock } from "../../converge/lock.js";
import { switchesFor } from "../../converge/managers/switches.js";
import { Plan, type Step } from "../../converge/plan.js";
import { probesWherever } from "../../converge/profile-location.js";
import { operator, writeReceipt } from "../../converge/receipts.js";
import { Transaction } from "../../converge/transaction.js";
import { FleetError } from "../../errors.js";
import { formatOf } from "../../formats/index.js";
import { looksSecret } from "../../secrets/redact.js";
import { Run } from "../apply.js";
import { isJobRunner, situationOf, type Situation } from "./applied-host.js";
import { appliedIn, placeOf } from "./previous.js";

export interface Order {
  profile?: string;
  reason?: string;
  /** A rollback may leave what it cannot put back. */
  partial?: boolean;
}

export interface Done {
  /** `skipped`: the host has nothing that the command is for. */
  status: "stopped" | "started" | "restarted" | "rolled back" | "partly rolled back" | "held" | "skipped";
  notes: string[];
  /** Profiles from which a rollback took Preloop away. */
  ungoverned?: string[];
}

/** Long enough for a service to stop, slowly, or for launchd to get round to starting it. */
export const switchLimit = { timeoutMs: 5 * 60_000 };

export function nothingRuns({ profile }: Order): Done {
  return {
    status: "skipped",
    notes: [profile ? `it serves no profile ${profile}` : "no service of ours is installed"],
  };
}

/** The holds after this command. It replaces an earlier one of its own kind. */
export function withHold(holds: Hold[], action: Hold["action"], { profile, reason }: Order): Hold[] {
  const others = holds.filter((hold) => hold.action !== action || hold.profile !== profile);
  return [...others, { action, profile, by: operator(), at: new Date().toISOString().replace(/\.\d+/, ""), reason }];
}

/** One command on one host, under its lock. The command fills `plan`, and `carryOutPlan` runs it under the guard. */
export class Recovery extends Run {
  readonly plan = new Plan();

  private constructor(
    host: Host,
    token: string,
    protected override readonly action: string,
    private readonly order: Order,
    readonly situation: Situation,
  ) {
    // A recovery keeps whichever owner the manifest has.
    super(host, { owner: { token, name: host.target.name, stack: "" } }, token);
  }

  static on(host: Host, action: string, order: Order, work: (run: Recovery) => Promise<Done>): Promise<Done> {
    return withLock(host, async (token) => {
      let situation = await situationOf(host);
      if (situation.changing) {
        host.progress("waiting for the host to undo an earlier change");
        await Transaction.settle(host);
        situation = await situationOf(host);
      }
      await learnSecrets(host, situation);
      return work(new Recovery(host, token, action, order, situation));
    });
  }

  /** Plans to drain and stop services that no hold keeps down. */
  async interrupt(services: Service[]): Promise<void> {
    const { host, plan, situation } = this;
    const drains = !host.controller.overrides?.includes("drain");
    const gateways = services.flatMap((ref) => (ref.gateway ? { ref, role: ref.gateway } : []));
    plan.scripts.undrain.push(...gateways.map(({ role }) => undrain(role)));
    if (drains)
      plan.drain.push(...drain((await checkGateways(host, gateways)).filter(({ health }) => takesWork(health))));
    const jobsLimit = appliedIn(situation.manifest).profiles?.jobsDrainSeconds;
    if (drains && jobsLimit && services.some(isJobRunner)) drainJobs(jobsLimit, { plan, layout: host.layout });

    const { off, backOn } = switchesFor(services, host.machine);
    plan.guarded.push(...services.map(({ name }) => name));
    plan.scripts.stop.push(...off);
    plan.scripts.undoStop.push(...off);
    plan.scripts.undoStart.push(...backOn);
  }

  /** Plans to start them again once the files are in place. Returns the steps that prove that they serve. */
  resume(services: Service[], holds: Hold[]): Step[] {
    this.plan.restarts.push(...services.map(({ name }) => name));
    this.plan.scripts.start.push(...switchesFor(services, this.host.machine).on);
    return proofsOf(services, holds);
  }

  /** A failure in `confirm` undoes the change. One in `tidy` leaves it standing, and still fails the command. */
  async carryOutPlan(doing: string): Promise<void> {
    const { host, plan, token, action, order } = this;
    const { changes, restarts } = plan;
    const reason = order.reason;
    await writeReceipt(host, {
      run: token,
      action,
      outcome: "started",
      changes,
      restarts,
      profile: order.profile,
      reason,
    });
    try {
      const transaction = await Transaction.begin(host, token, plan);
      try {
        await this.runSteps(plan.drain);
        host.progress(doing);
        if (!(await transaction.swap(plan))) throw new FleetError("a shared file was edited meanwhile; try again.");
        await this.runSteps(plan.confirm);
        await transaction.confirm();
        this.isFinal = true;
      } catch (error) {
        throw await this.rollBack(transaction, plan, error);
      }
      await this.runSteps(plan.tidy);
      await this.receipt("confirmed");
    } catch (error) {
      await this.receiptIfPossible("failed", error);
      throw error;
    }
  }
}

export function proofsOf(services: Service[], holds: Hold[]): Step[] {
  return confirmHealthy(services.flatMap((ref) => (ref.gateway ? { ref, role: roleUnder(ref.gateway, holds) } : [])));
}

/** A failing gateway's output is shown, and with no secret source at hand, only its own files say what to hide. */
async function learnSecrets(host: Host, { manifest, observed }: Situation): Promise<void> {
  const files = Object.entries(appliedIn(manifest).keys ?? {});
  const probes = files.flatMap(([path]) =>
    probesWherever(posix.dirname(path), (folder) => ({ file: `${folder}/${posix.basename(path)}` })),
  );
  await observed.add(host, probes);
  for (const [path, ours] of files) {
    try {
      const file = formatOf(path).parse(observed.file(placeOf(path, observed))?.bytes ?? Buffer.alloc(0));
      const secrets = [
        ...Object.keys(file.values()).filter(looksSecret),
        ...Object.keys(ours).filter((key) => ours[key]!.secret),
      ];
      for (const value of secrets.map((key) => file.get(key))) if (typeof value === "string") host.redactor.add(value);
    } catch (error) {
      // A file that is broken or unreadable must not stand in the way of a stop.
      if (!(error instanceof FleetError)) throw error;
    }
  }
}
