import { installerChange } from "../converge/extras/installers.js";
import { resultOf, type FleetEvent, type HostResult } from "../events.js";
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

/** For a preview, in which only the engine knows of a delete. */
export function removalOf(urn: string): FleetEvent[] {
  const found = commandAt(urn);
  if (!found) return [];
  const changes = [installerChange(found.installer, "remove")];
  return [{ type: "installer", ...resultOf(found.host, "changed", { changes }) }];
}
