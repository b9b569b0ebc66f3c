import { installerChange } from "../../../components/extras/host/installers.js";
import { resultOf, type FleetEvent, type HostResult } from "../../events.js";
import type { InventoryHost } from "../../inventory/load.js";
import { commandAt } from "./job.js";

const gravestFirst: HostResult["status"][] = ["failed", "unreachable", "held", "away", "skipped", "removed", "changed"];

/** Folds what installers did into the results of their hosts. */
export function addInstallers(results: Map<string, HostResult>, installed: HostResult[]): void {
  for (const one of installed.filter(({ status }) => status !== "unchanged")) {
    const own = results.get(one.host) ?? resultOf(one.host, "skipped");
    results.set(one.host, {
      ...own,
      status: gravestFirst.find((status) => status === own.status || status === one.status)!,
      changes: [...own.changes, ...one.changes],
      notes: [...own.notes, ...one.notes],
      problem: [...new Set([own.problem, one.problem])].filter(Boolean).join("\n") || undefined,
    });
  }
}

/** A preview hears of installers as their hosts answer. This is the order in which they would run, deletes last. */
export function inRunningOrder(previewed: HostResult[], hosts: InventoryHost[]): HostResult[] {
  const specs = new Map(hosts.map(({ name, spec }) => [name, Object.entries(spec.installers ?? {})]));
  const placeOf = ({ host, changes: [change] }: HostResult): number => {
    const declared = specs.get(host) ?? [];
    const index = declared.findIndex(([name]) => installerChange(name, "add").item === change?.item);
    if (index < 0) return 2 * declared.length;
    return declared[index]![1].when === "before" ? index : declared.length + index;
  };
  return previewed.toSorted((one, other) => placeOf(one) - placeOf(other));
}

/** For a preview, in which only the engine knows of a delete. */
export function removalOf(urn: string): FleetEvent[] {
  const found = commandAt(urn);
  if (!found) return [];
  const changes = [installerChange(found.installer, "remove")];
  return [{ type: "installer", ...resultOf(found.host, "changed", { changes }) }];
}
