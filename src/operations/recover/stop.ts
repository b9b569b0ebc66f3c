import { definitionsIn, definitionsProbe } from "../../../components/adoption/host/definitions.js";
import { commandToStop } from "../../../components/adoption/host/plan.js";
import { idleRole, rivalProbes, rivalsOf } from "../../../components/adoption/host/rivals.js";
import { backupsOf } from "../../../components/backups/host/program.js";
import { foldersIn, foldersProbe, observe, PlanPart, type Host } from "../../converge/index.js";
import { AfterConfirmError } from "../../converge/commit.js";
import {
  agentsIn,
  agentsLeaving,
  processScripts,
  type Agents,
  type ProcessScripts,
} from "../../converge/gateway/processes.js";
import { holdWrite } from "../../converge/hold.js";
import { supervised, unlessStopped, type Service } from "../../converge/in-service.js";
import { managerOf } from "../../converge/managers/index.js";
import { switchLimit } from "../../converge/managers/manager.js";
import { transitionsOf } from "../../converge/transitions.js";
import { asFleetError, FleetError, UnreachableError } from "../../errors.js";
import { defaultProfile, parkedFolder, servedFolder } from "../../hermes/profile-folders.js";
import { sh } from "../../shell.js";
import { multiplexerOf, readAppliedHost, servicesOf, type AppliedHost } from "./applied-host.js";
import { evict, forceStop } from "./force-stop.js";
import { nothingRuns, Recovery, restartsOf, withHold, type RecoveryResult, type RecoveryRequest } from "./recovery.js";

const stopped: RecoveryResult = { status: "stopped", notes: [] };
const maxEvictions = 3;

/** Stops a host's services or one profile, ends what they leave running, and leaves a hold. It waits for no lock. */
export async function stop(host: Host, request: RecoveryRequest): Promise<RecoveryResult> {
  const look = (): Promise<AppliedHost> => readAppliedHost(host, [definitionsProbe(host.machine)], true);
  const notes: string[] = [];
  let hostState = await look();
  if (servicesToStop(hostState, request).length === 0) return nothingToStop(host, request);

  // Use the guard for a drain, which must end if the controller is lost, and for a shared gateway, which must restart.
  const isShared = multiplexerOf(hostState, request.profile) !== undefined;
  if (isShared || !host.controller.overrides?.includes("drain")) {
    try {
      if (hostState.locked || hostState.changing) notes.push(...(await evict(host)));
      const done = await Recovery.on(host, "stop", request, (run) => stopUnderGuard(host, request, run));
      // An evicted first install leaves no services, and must leave a hold all the same.
      if (done.status !== "skipped") return { ...done, notes: [...notes, ...done.notes] };
    } catch (error) {
      if (error instanceof UnreachableError || error instanceof AfterConfirmError) throw error;
      const what = isShared ? "every profile was stopped" : "it was stopped without a drain";
      notes.push(`${what}, because the usual way failed: ${asFleetError(error).problem}`);
      if (isShared) request = { ...request, profile: undefined };
    }
  }

  for (let round = 0; round <= maxEvictions; round++) {
    const agents = agentsToStop(hostState, request);
    if (await forceStop(host, request, hostState, servicesToStop(hostState, request), agents)) {
      requireNoRival(host, hostState, agents);
      return { ...stopped, notes };
    }
    notes.push(...(await evict(host)));
    const now = await look();
    if (now.services.length > 0) hostState = now;
  }
  throw new FleetError(
    "it was stopped, but a change is still open there, and may start it again.",
    "run `hermes-fleet unlock --force`, and stop again.",
  );
}

/** With no service of ours to stop, an agent that something else runs in the declared home is still up. */
async function nothingToStop(host: Host, request: RecoveryRequest): Promise<RecoveryResult> {
  const { machine, target } = host;
  const { home } = backupsOf(host);
  const declared = [defaultProfile, ...Object.keys(target.profiles?.states ?? {})];
  const roles = (request.profile ? [request.profile] : declared).map((name) => idleRole(servedFolder(home, name)));
  const observed = await observe(host, rivalProbes(idleRole(home), machine));
  const [rival] = roles
    .flatMap((role) => rivalsOf(role, [], { observed, machine }))
    .filter(({ pid, definition }) => pid !== undefined || definition?.upIn.length);
  if (!rival) return nothingRuns(request);
  throw new FleetError(
    `no service of ours runs the agent in ${rival.folder}, but ${rival.name} does.`,
    rival.definition ? `on the host, run "${commandToStop(rival.definition)}".` : "stop that on the host.",
  );
}

function servicesToStop(hostState: AppliedHost, { profile }: RecoveryRequest): Service[] {
  const services = servicesOf(hostState, profile);
  const others = services[0]?.gateway?.profiles ?? [];
  if (profile && others.length > 0 && !others.includes(profile)) {
    throw new FleetError(
      `the gateway of profile ${profile} also serves ${others.join(", ")}, and cannot run without it.`,
      "leave out --profile, to stop them all.",
    );
  }
  return services;
}

function agentsToStop({ services }: AppliedHost, { profile }: RecoveryRequest): Agents[] {
  const gateways = services.flatMap(({ gateway }) => gateway ?? []);
  const all = agentsLeaving(gateways, []);
  if (profile === undefined) return all;
  return all
    .filter(({ profiles }) => profiles.includes(profile))
    .map(({ hermesHome }) => agentsIn(hermesHome, profile));
}

/** A service that is not ours would start the agent again, whatever we have ended. */
function requireNoRival({ machine }: Host, { observed }: AppliedHost, agents: Agents[]): void {
  const folders = agents.flatMap(({ hermesHome, profiles }) => profiles.map((name) => servedFolder(hermesHome, name)));
  const rival = definitionsIn(observed, machine).find(
    ({ folder, upIn }) => upIn.length > 0 && folders.includes(folder!),
  );
  if (!rival) return;
  throw new AfterConfirmError(
    `our services are stopped and held, but ${rival.path} is not ours, and will start the agent again.`,
    `on the host, run "${commandToStop(rival)}", and stop again.`,
  );
}

async function stopUnderGuard(host: Host, request: RecoveryRequest, run: Recovery): Promise<RecoveryResult> {
  const { plan, hostState } = run;
  const services = servicesToStop(hostState, request);
  if (services.length === 0) return nothingRuns(request);
  const holds = withHold(hostState.holds, "stop", request);
  const running = unlessStopped(services, hostState.holds);
  plan.writes.push(holdWrite(host.layout, holds));
  const agents = agentsToStop(hostState, request);
  await hostState.observed.add(host, [definitionsProbe(host.machine)]);
  const carryOut = async (): Promise<void> => {
    for (const some of agents) planEnding(processScripts(some, host), plan);
    await run.carryOut("stopping");
    requireNoRival(host, hostState, agents);
  };

  const home = multiplexerOf(hostState, request.profile)?.gateway?.home;
  if (!home) {
    await run.interrupt(transitionsOf(supervised(running), {}, []), hostState.holds);
    // Someone may have started by hand what an earlier hold covers.
    const covered = services.filter((service) => !running.includes(service));
    plan.scripts.stop.push(...managerOf(host.machine).switchOff(covered, host.machine));
    await carryOut();
    return stopped;
  }

  // A gateway serves every folder that it finds, so the profile's moves to where a parked one is kept.
  const [from, to] = [servedFolder(home, request.profile!), parkedFolder(home, request.profile!)];
  if (foldersIn(home, await hostState.observed.add(host, [foldersProbe(home)])).includes(from)) {
    plan.moves.push({ from, to });
    await run.interrupt(restartsOf(running), holds, { keepOnFailure: true });
  }
  await carryOut();
  const restarted = plan.transitions.length > 0 ? ["the gateway that it shares was restarted without it"] : [];
  return { status: "stopped", notes: [`its data is in ${to} until it is started`, ...restarted] };
}

/** A process that will not end fails the command only once the stop is final, so that it brings no gateway back. */
function planEnding({ note, end }: ProcessScripts, plan: PlanPart): void {
  let known = "";
  const [noting, checking] = ["listing the agent's processes", "checking that none of its processes is left"];
  plan.steps.beforeSwap.push({
    doing: noting,
    run: async (host) => void (known = await host.run(noting, `${note}\nprintf %s "$known_processes"`)),
  });
  plan.scripts.beforeStop.push(note);
  plan.scripts.afterStop.push(`(${end}\n) || true`);
  plan.steps.afterConfirm.unshift({
    doing: checking,
    run: async (host) => void (await host.run(checking, sh`known_processes=${known}\n` + end, switchLimit)),
  });
}
