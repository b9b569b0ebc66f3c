import { causeOf, foldersIn, foldersProbe, namesIn, scriptStep, writeOver } from "../../../src/converge/index.js";
import type { Kind, Move, Planning, StagingStep } from "../../../src/converge/index.js";
import { parkedFolder, servedFolder } from "../../../src/hermes/profile-folders.js";
import { drainJobs, stopsJobRunner } from "./job-runner.js";
import { markerProbes, planMarkers } from "./markers.js";
import { movesNextRun } from "./next-runs.js";
import { foldersSchema, type Folders, type ProfileState } from "./states.js";

interface Profile {
  hermesHome: string;
  name: string;
  declared?: ProfileState;
  applied?: ProfileState;
}

declare module "../../../src/converge/declaration.js" {
  interface Items {
    profiles?: Folders;
  }
  interface Applied {
    profiles?: Folders;
  }
}

/** Which profiles are served. One that is parked, or no longer declared, is moved to where no gateway looks. */
export const folders: Kind<Folders, Folders> = {
  section: "profiles",
  applied: foldersSchema,

  probes: (declared, applied) => [
    ...[declared, applied].flatMap((one) => (one ? [foldersProbe(one.hermesHome)] : [])),
    ...markerProbes(declared),
  ],

  plan(declared, applied, planning) {
    const { plan, leaving, manifests } = planning;
    // Once no gateway is left, no folder is served, so none needs parking. Nor does one in a home we no longer use.
    const isDeserted = leaving && !manifests.others.some((other) => other.applied.release);
    const hermesHome = isDeserted ? undefined : (declared ?? applied)?.hermesHome;
    if (!hermesHome) return undefined;
    const last = applied?.hermesHome === hermesHome ? applied.states : {};
    const profiles = namesIn(declared?.states, last).map((name) => ({
      hermesHome,
      name,
      declared: stateIn(declared?.states, name),
      applied: stateIn(last, name),
    }));
    plan.relocations.push(...profiles.flatMap((profile) => planFolder(profile, planning) ?? []));
    planMarkers(declared, last, planning);
    refuseMigrationInMotion(planning);
    return declared;
  },

  pathsChanged(before, after) {
    const isServed = (name: string, folders?: Folders): boolean =>
      (stateIn(folders?.states, name) ?? "parked") !== "parked";
    return namesIn(before?.states, after?.states)
      .filter((name) => isServed(name, before) !== isServed(name, after))
      .map((name) => `${servedFolder((after ?? before)!.hermesHome, name)}/config.yaml`);
  },

  irreversible: ({ states }) =>
    Object.entries(states).map(([profile, state]) => ({
      what: "whether and how it is served",
      profile,
      value: [state],
    })),
};

/** Before Hermes 0.21, a service of ours runs multiplexed profiles' jobs. This drains them when that is needed. */
export const jobRunner: Kind<Folders, Folders> = {
  section: "profiles",

  plan(declared, applied, planning) {
    const { changes, transitions } = planning.earlier;
    // A running job sets its next run when it ends, from the settings that it started with, so it must end first.
    const reschedules = changes.some(
      (one) => movesNextRun(one) && applied?.states[one.profile ?? ""] === "multiplexed",
    );
    if (applied?.jobsDrainSeconds === undefined || !(reschedules || stopsJobRunner(transitions))) return;
    drainJobs(declared?.jobsDrainSeconds ?? applied.jobsDrainSeconds, planning);
  },
};

function stateIn(states: Folders["states"] = {}, name: string): ProfileState | undefined {
  return Object.hasOwn(states, name) ? states[name] : undefined;
}

function planFolder(profile: Profile, { plan, observed }: Planning): Move | undefined {
  const { hermesHome, name, declared, applied } = profile;
  const [served, parked] = [servedFolder(hermesHome, name), parkedFolder(hermesHome, name)];
  const [wanted, other] = declared && declared !== "parked" ? [served, parked] : [parked, served];
  const found = foldersIn(hermesHome, observed);
  const label = { kind: "profile", item: `profile ${name}`, profile: name };
  const at = ["profiles", "states", name];
  if (declared) plan.claims.push(served);

  if (found.includes(served) && found.includes(parked)) {
    plan.changes.push({ ...label, action: "change", cause: "edited", observed: "in two folders", at });
    const problem = `profile ${name} has data in both ${served} and ${parked}.`;
    plan.refuse(problem, "move the one that you do not want out of profiles/, and apply again.");
    return undefined;
  }
  if (found.includes(wanted)) return undefined;
  if (!found.includes(other)) {
    if (!declared) return undefined;
    plan.changes.push({ ...label, action: "add", cause: applied ? "edited" : "pending", declared, at });
    plan.steps.stage.push(create(name, parked));
    plan.changedPaths.push(`${served}/config.yaml`);
    return undefined;
  }

  const is = other === parked ? "parked" : "served";
  const cause = causeOf(applied && (applied === "parked" ? "parked" : "served"), is);
  plan.changes.push({ ...label, action: declared ? "change" : "remove", cause, declared, observed: is, at });
  if (!declared) plan.notes.push(`profile ${name} keeps its data in ${parked}, until "hermes-fleet profile erase"`);
  plan.changedPaths.push(`${served}/config.yaml`);
  return { from: other, to: wanted };
}

/** A new profile starts out parked, so that a rollback leaves no half-made folder for the gateway to serve. */
function create(name: string, parked: string): StagingStep {
  return {
    makes: parked,
    ...scriptStep(`creating profile ${name}`, writeOver(`${parked}/config.yaml`, "")),
  };
}

/** A rollback could not put the unmigrated config back into a folder that has moved since. */
function refuseMigrationInMotion({ plan, earlier }: Planning): void {
  for (const { from } of plan.relocations.filter((move) =>
    earlier.migratedFiles.includes(`${move.from}/config.yaml`),
  )) {
    const problem = `${from} would be parked by the same change that migrates its config to a newer Hermes.`;
    plan.refuse(problem, "park it first, and change the version in another apply.");
  }
}
