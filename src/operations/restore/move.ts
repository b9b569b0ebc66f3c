import { idleRole, rivalProbes, rivalsOf } from "../../../components/adoption/host/rivals.js";
import { backupsOf } from "../../../components/backups/host/program.js";
import { requireNoSharedChats } from "../../../components/backups/host/shared-chats.js";
import { takeBackup } from "../../../components/backups/host/take.js";
import { agentsIn, processScripts } from "../../converge/gateway/processes.js";
import type { Host } from "../../converge/host.js";
import { withLock } from "../../converge/lock.js";
import { FleetError } from "../../errors.js";
import { servedFolder } from "../../hermes/profile-folders.js";
import { sh } from "../../shell.js";
import { inspect } from "../inspect.js";
import { naming } from "./naming.js";
import { restore, stopWriters, type Restored, type RestoreRequest } from "./restore.js";
import { download } from "./transfer.js";

/** Carries an agent's data to another host. The old host stays locked, so that nothing can start it again meanwhile. */
export function move(from: Host, to: Host, request: Omit<RestoreRequest, "source">): Promise<Restored> {
  const { profile } = request;
  return naming(from.target.name, () =>
    withLock(from, async () => {
      await requireOff(from, profile);
      await requireNoSharedChats(from, profile, "move the whole host, without --profile. Or ");
      await from.run("ending the agent's processes", processScripts(agentsIn(backupsOf(from).home, profile), from).end);
      const stopped = await stopWriters(from, profile);
      from.progress("taking a backup");
      const archive = await takeBackup(from, "move", { profile });
      const source = { name: `${from.target.name}'s ${archive.name}`, read: () => download(from, archive) };
      const restored = await naming(to.target.name, () => restore(to, { ...request, source }));
      return { ...restored, notes: [...stopped, ...restored.notes] };
    }),
  );
}

/** The inventory says that the agent is parked. This sees whether the host agrees. */
async function requireOff(host: Host, profile = "default"): Promise<void> {
  const { machine, target } = host;
  const role = idleRole(backupsOf(host).home);
  const isInPlace = sh`exists ${servedFolder(role.home, profile)}`;
  const probes = [{ script: isInPlace }, ...rivalProbes(role, machine)];
  const { plan, changing, observed, ownerError } = await inspect(host, { probes });
  if (ownerError) throw ownerError;

  // Where the host's own gateway runs on, a profile is off only once its folder has been moved aside.
  const isServed = target.services !== undefined && observed.succeeded(isInPlace);
  if (changing || isServed || plan.changes.some(({ kind }) => kind === "service" || kind === "rival")) {
    throw new FleetError(
      "the agent must be off, but the host does not show that yet.",
      `declare it with "parked: true", run "hermes-fleet up --host ${target.name}", and move again.`,
    );
  }
  const [rival] = target.services ? [] : rivalsOf(role, [], { observed, machine });
  if (rival) {
    throw new FleetError(`another gateway is set to serve ${role.home}: ${rival.name}.`, "remove it, and move again.");
  }
}
