import { foldersIn, foldersProbe, type Host, type Move } from "../../converge/index.js";
import { describeHolds, holdWrite } from "../../converge/hold.js";
import { unlessStopped } from "../../converge/in-service.js";
import type { Transition } from "../../converge/transitions.js";
import { FleetError } from "../../errors.js";
import { parkedFolder, servedFolder } from "../../hermes/profile-folders.js";
import { isAgent, multiplexerOf, servicesOf, type AppliedHost } from "./applied-host.js";
import { nothingRuns, Recovery, restartsOf, type RecoveryResult, type RecoveryRequest } from "./recovery.js";

/** Lifts the holds and starts what is down. They stay lifted if it will not serve, so that an apply can repair it. */
export function start(host: Host, request: RecoveryRequest): Promise<RecoveryResult> {
  return Recovery.on(host, "start", request, async (run) => {
    const { plan, hostState } = run;
    const lifted = hostState.holds.filter(({ profile }) => !request.profile || profile === request.profile);
    const holds = hostState.holds.filter((hold) => !lifted.includes(hold));
    const chosen = servicesOf(hostState, request.profile);
    if (chosen.length + lifted.length === 0) return nothingRuns(request);
    const services = unlessStopped(chosen, holds);
    if (chosen.length > 0 && services.length === 0) {
      throw new FleetError(`more than this profile is held: ${describeHolds(holds)}.`, "leave out --profile.");
    }

    const wereUp = unlessStopped(services, hostState.holds);
    plan.writes.push(holdWrite(host.layout, holds));
    for (const { profile } of lifted.filter(({ action }) => action === "stop")) {
      const move = await moveBack(host, hostState, profile);
      if (move) plan.moves.push(move);
    }
    const sharing = lifted.flatMap(({ profile }) =>
      multiplexerOf(hostState, profile) ? servicesOf(hostState, profile) : [],
    );
    const restarted = plan.moves.length > 0 ? wereUp.filter((service) => sharing.includes(service)) : [];
    const down = services.filter((service) => !restarted.includes(service));
    // A scheduled service has no process to start, and must be let run again all the same.
    const starts = down.map(({ name }): Transition => ({ name, action: "start" }));
    await run.interrupt([...restartsOf(restarted), ...starts], holds, { keepOnFailure: true });
    await run.carryOut(lifted.length > 0 ? "lifting the hold" : "preparing");

    const notes = lifted.map((hold) => `lifted: ${describeHolds([hold])}`);
    if (lifted.some(({ action }) => action === "rollback")) {
      notes.push("it stays rolled back only until the next apply, so correct the inventory first");
    }
    if (holds.length > 0) notes.push(`still held: ${describeHolds(holds)}`);
    return { status: "started", notes };
  });
}

/** Drains and restarts what runs Hermes, unless a hold keeps it down. */
export function restart(host: Host, request: RecoveryRequest): Promise<RecoveryResult> {
  return Recovery.on(host, "restart", request, async (run) => {
    const { hostState } = run;
    const { holds } = hostState;
    const chosen = servicesOf(hostState, request.profile).filter(isAgent);
    if (chosen.length === 0) return nothingRuns(request);
    const services = unlessStopped(chosen, holds);
    const notes = holds.length > 0 ? [`held: ${describeHolds(holds)}`] : [];
    const isStopped = holds.some(({ action, profile }) => action === "stop" && profile === request.profile);
    if (isStopped || services.length === 0) return { status: "held", notes };

    await run.interrupt(restartsOf(services), holds, { keepOnFailure: true });
    await run.carryOut("restarting");
    return { status: "restarted", notes };
  });
}

async function moveBack(host: Host, hostState: AppliedHost, profile?: string): Promise<Move | undefined> {
  const home = multiplexerOf(hostState, profile)?.gateway?.home;
  if (!home || !profile) return undefined;
  const from = parkedFolder(home, profile);
  const found = foldersIn(home, await hostState.observed.add(host, [foldersProbe(home)]));
  return found.includes(from) ? { from, to: servedFolder(home, profile) } : undefined;
}
