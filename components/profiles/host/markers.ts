// The files by which Hermes's own commands take a profile out of service.
import { probesWherever, whereNow, type Planning, type Probe } from "../../../src/converge/index.js";
import { servedFolder } from "../../../src/hermes/profile-folders.js";
import type { Folders } from "./states.js";

const tombstoneOf = (hermesHome: string, name: string): string => `${hermesHome}/profiles/.deleted/${name}`;
const stopMarkerIn = (folder: string): string => `${folder}/gateway.parked`;

function inService(folders?: Folders): string[] {
  return folders?.readsMarkers ? Object.keys(folders.states).filter((name) => folders.states[name] !== "parked") : [];
}

export function markerProbes(declared?: Folders): Probe[] {
  return inService(declared).flatMap((name) => [
    { file: tombstoneOf(declared!.hermesHome, name) },
    ...probesWherever(servedFolder(declared!.hermesHome, name), (place) => ({ file: stopMarkerIn(place) })),
  ]);
}

/** Removes the markers from each profile that should be served, and restarts its gateway to check that it is. */
export function planMarkers(declared: Folders | undefined, last: Folders["states"], planning: Planning): void {
  const { plan, observed } = planning;
  for (const name of inService(declared)) {
    const { hermesHome, states } = declared!;
    const served = servedFolder(hermesHome, name);
    const markers = new Map([[tombstoneOf(hermesHome, name), `left by "hermes profile delete ${name}"`]]);
    // A profile's own gateway ignores the stop marker, so it matters only for a multiplexed profile.
    if (states[name] === "multiplexed") {
      markers.set(stopMarkerIn(whereNow(served, observed)), `left by "hermes -p ${name} gateway stop"`);
    }
    const cause = last[name] === states[name] ? "edited" : "pending";
    for (const [path, origin] of markers) {
      if (!observed.file(path)) continue;
      plan.changes.push({ kind: "profile", item: path, profile: name, action: "remove", cause, observed: origin });
      plan.writes.push({ path });
      plan.changedPaths.push(`${served}/config.yaml`);
    }
  }
}
