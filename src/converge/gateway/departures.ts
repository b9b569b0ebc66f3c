import { appliedIn } from "../../operations/recover/previous.js";
import type { Declaration } from "../declaration.js";
import type { Planning } from "../kind.js";
import type { Manifest } from "../manifest.js";
import { gatewaysOf } from "./declared.js";
import { drainIfWorking, undrain } from "./drain.js";
import { agentsLeaving, endProcesses } from "./processes.js";

/** Drains the gateways that go, and ends the processes of each agent that is parked or removed. It plans last. */
export function planDepartures(declaration: Declaration, manifest: Manifest | undefined, planning: Planning): void {
  const { plan, leaving } = planning;
  const before = Object.entries(appliedIn(manifest).services ?? {}).flatMap(([name, { manager, path, gateway }]) =>
    gateway ? [{ ref: { name, manager, path }, role: gateway }] : [],
  );
  const after = leaving ? [] : gatewaysOf(declaration);
  const removed = before.filter(({ ref }) => !after.some((kept) => kept.ref.name === ref.name));
  plan.drain.push(...drainIfWorking(removed));
  // Before the moves too, or the marker would go along with a profile's folder.
  for (const script of [plan.scripts.stop, plan.scripts.undrain])
    script.push(...removed.map(({ role }) => undrain(role)));

  const [was, now] = [before.map(({ role }) => role), after.map(({ role }) => role)];
  const leftHome = leaving ? declaration.release?.hermesHome : undefined;
  for (const agents of agentsLeaving(was, now, plan.moves, leftHome)) endProcesses(agents, plan, planning);
}
