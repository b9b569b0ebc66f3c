// A gateway that is not ours refuses the apply. With `adopt` it is retired, and a rollback brings it back.
import { posix } from "node:path";
import { ownerOf, poll, type AppliedService, type GatewayRole } from "../../../src/converge/index.js";
import type { Kind, Machine, Planning, ServiceItem, Step } from "../../../src/converge/index.js";
import { gatewaysOf } from "../../../src/converge/gateway/declared.js";
import { drainBy, undrain } from "../../../src/converge/gateway/drain.js";
import { checkAnyGateway } from "../../../src/converge/gateway/health.js";
import { managerOf } from "../../../src/converge/managers/index.js";
import { FleetError } from "../../../src/errors.js";
import { sh } from "../../../src/shell.js";
import { backupGate } from "../../backups/host/take.js";
import { refsOf } from "../../service/host/services.js";
import type { Definition } from "./definitions.js";
import { canRetireAsRoot, isLeaving, markersProbe, retireAsRoot } from "./retire-as-root.js";
import { awaitExit, retireProcess, retireService } from "./retire.js";
import { rivalProbes, rivalsOf, type Rival } from "./rivals.js";
import { noteSurroundings } from "./surroundings.js";

/** This kind records nothing. It looks for other gateways in the folders that the declared gateways serve. */
export const rivals: Kind<Record<string, ServiceItem>, Record<string, AppliedService>> = {
  section: "services",

  probes: (services, _applied, { machine }) =>
    gatewaysOf({ services }).flatMap(({ role }) => [...rivalProbes(role, machine), markersProbe]),

  plan(services, applied, planning) {
    const { machine, observed, earlier } = planning;
    const gateways = gatewaysOf({ services });
    if (gateways.length === 0) return;
    const ours = [...managerOf(machine).read(refsOf(services, applied), observed, machine).values()];
    for (const { role } of gateways) planRivals(rivalsOf(role, ours, planning, earlier.moves), role, planning);
    noteSurroundings(planning);
  },
};

function planRivals(rivals: Rival[], role: GatewayRole, planning: Planning): void {
  const { plan, observed, machine } = planning;
  for (const rival of rivals) {
    const { name, folder, definition } = rival;
    if (definition && isLeaving(definition, observed)) continue;
    const owner = ownerOf(folder);
    const isNew = !plan.changes.some(({ kind, item }) => kind === "rival" && item === name);
    const adopts = role.adopt && canRetire(rival, machine);
    if (adopts && rival.pid !== undefined) drainRival({ ...role, home: folder, channels: [], profiles: [] }, planning);
    if (!isNew) continue;

    plan.changes.push({ kind: "rival", item: name, ...owner, action: "remove", cause: adopts ? "pending" : "edited" });
    if (adopts) {
      retire(rival, planning);
    } else {
      const problem = `another gateway is set to serve ${owner.profile ? `profile ${owner.profile}` : folder}: ${name}.`;
      plan.refuse(problem, remedyFor(rival, machine));
    }
  }
}

function canRetire({ definition, supervisor }: Rival, machine: Machine): boolean {
  if (supervisor) return false;
  return !definition || !definition.needsRoot || canRetireAsRoot(definition, machine);
}

function retire({ definition, folder, pid }: Rival, planning: Planning): void {
  const { plan } = planning;
  plan.steps.backup.push(backupGate());
  if (pid) {
    plan.transitions.push({ name: definition?.name ?? `process ${pid}`, action: "restart" });
    plan.notes.push(`the gateway that serves ${folder} now is stopped, and ours takes its place`);
  }
  if (!definition) {
    plan.notes.push(`process ${pid} was started by hand, and ours does not get its shell's PATH or other variables`);
    return retireProcess(pid!, folder, planning);
  }
  if (definition.needsRoot) retireAsRoot(definition, planning);
  else retireService(definition, planning);
  if (pid) awaitExit(pid, planning);
}

/** Drains a gateway that is not ours, and checks after a rollback that it serves again. */
function drainRival(role: GatewayRole, { plan }: Planning): void {
  plan.steps.drain.push(...drainBy(async (host) => [{ role, ...(await checkAnyGateway(host, role)) }], [{ role }]));
  plan.scripts.undrain.push(undrain(role));
  plan.steps.afterUndo.push(confirmBack(role));
}

function confirmBack(role: GatewayRole): Step {
  return {
    doing: "waiting for the previous gateway to serve",
    async run(host) {
      for await (const _ of poll(role.healthyWithinSeconds)) {
        const { health } = await checkAnyGateway(host, role);
        if (health.state === "serving") return;
      }
      throw new FleetError(`after ${role.healthyWithinSeconds}s the previous gateway does not serve ${role.home}.`);
    },
  };
}

function remedyFor(rival: Rival, machine: Machine): string {
  const { definition, supervisor } = rival;
  const byHand = definition
    ? `on the host, run "${commandToStop(definition)}", move that file away, and apply again.`
    : supervisor
      ? `we cannot tell what else ${supervisor} does, so stop it from running the gateway yourself, and apply again.`
      : "stop that process, and whatever starts it, and apply again.";
  return canRetire(rival, machine) ? `set "adopt: true" for this host, to back up and retire it. Or ${byHand}` : byHand;
}

export function commandToStop({ path, name, needsRoot }: Definition): string {
  if (posix.dirname(path) === "/Library/LaunchDaemons") return sh`sudo launchctl bootout system/${name}`;
  if (path.endsWith(".plist")) return sh`launchctl bootout gui/$UID/${name} || launchctl bootout user/$UID/${name}`;
  return `${needsRoot ? "sudo systemctl" : "systemctl --user"} ${sh`disable --now ${name}`}`;
}
