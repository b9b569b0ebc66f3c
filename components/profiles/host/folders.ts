import * as z from "zod";
import { namesIn, type Kind, type Planning } from "../../../src/converge/kind.js";
import { causeOf, type Move, type Plan, type Step } from "../../../src/converge/plan.js";
import { foldersIn, foldersProbe } from "../../../src/converge/profile-location.js";
import { FleetError } from "../../../src/errors.js";
import { parkedFolder, readAtStart, servedFolder } from "../../../src/hermes/profile-folders.js";
import { sh } from "../../../src/shell.js";
import { drainJobs } from "./job-runner.js";
import { markerProbes, planMarkers } from "./markers.js";
import { movesNextRun } from "./next-runs.js";

const stateSchema = z.enum(["multiplexed", "standalone", "parked"]);
export type ProfileState = z.infer<typeof stateSchema>;

const foldersSchema = z.object({
  hermesHome: z.string(),
  states: z.record(z.string(), stateSchema),
  /** Set while a service of ours runs the multiplexed profiles' jobs: how long its restart waits for those in flight. */
  jobsDrainSeconds: z.number().optional(),
  /** The release skips a profile that its own commands have marked as stopped or deleted. */
  readsMarkers: z.literal(true).optional(),
});
export type Folders = z.infer<typeof foldersSchema>;

interface Profile {
  hermesHome: string;
  name: string;
  declared?: ProfileState;
  applied?: ProfileState;
}

/** Which profiles are served. One that is parked, or no longer declared, is moved to where no gateway looks. */
export const folders: Kind<Folders, Folders> = {
  applied: foldersSchema,

  probes: (declared, applied) => [
    ...[declared, applied].flatMap((one) => (one ? [foldersProbe(one.hermesHome)] : [])),
    ...markerProbes(declared),
  ],

  plan(declared, applied, planning) {
    const { plan, layout, leaving } = planning;
    // With no gateway left, nothing is served wherever it is. The same goes for a home that we no longer use.
    const hermesHome = leaving ? undefined : (declared ?? applied)?.hermesHome;
    if (!hermesHome) return undefined;
    const last = applied?.hermesHome === hermesHome ? applied.states : {};
    const profiles = namesIn(declared?.states, last).map((name) => ({
      hermesHome,
      name,
      declared: stateIn(declared?.states, name),
      applied: stateIn(last, name),
    }));
    const moves = profiles.flatMap((profile) => planFolder(profile, planning) ?? []);
    planMarkers(declared, last, planning);
    refuseMigrationInMotion(plan, moves);
    redirect(plan, moves);
    if (profiles.some((profile) => concernsMultiplexer(profile, plan))) plan.changedPaths.add(`${hermesHome}/profiles`);

    const runnerStops = plan.changedPaths.has(layout.current) || profiles.some(joinsOrLeavesMultiplexer);
    // A run in flight would end by setting its next one from the settings that it started with.
    const mustWait = runnerStops || profiles.some((profile) => isRescheduled(profile, plan));
    const limit = declared?.jobsDrainSeconds ?? applied?.jobsDrainSeconds;
    if (mustWait && applied?.jobsDrainSeconds !== undefined && limit) drainJobs(limit, planning);
    return declared;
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
    plan.refusals.push(new FleetError(problem, "move the one that you do not want out of profiles/, and apply again."));
    return undefined;
  }
  if (found.includes(wanted)) return undefined;
  if (!found.includes(other)) {
    if (!declared) return undefined;
    plan.changes.push({ ...label, action: "add", cause: applied ? "edited" : "pending", declared, at });
    plan.stage.push(create(name, parked));
    plan.changedPaths.add(`${served}/config.yaml`);
    return undefined;
  }

  const is = other === parked ? "parked" : "served";
  const cause = causeOf(applied && (applied === "parked" ? "parked" : "served"), is);
  plan.changes.push({ ...label, action: declared ? "change" : "remove", cause, declared, observed: is, at });
  if (!declared) plan.notes.push(`profile ${name} keeps its data in ${parked}, until "hermes-fleet profile erase"`);
  plan.changedPaths.add(`${served}/config.yaml`);
  return { from: other, to: wanted };
}

/** A new profile starts out parked, so that a rollback leaves no half-made folder for the gateway to serve. */
function create(name: string, parked: string): Step {
  const doing = `creating profile ${name}`;
  return {
    doing,
    run: async (host) => void (await host.run(doing, sh`mkdir -p ${parked} && : >${parked}/config.yaml`)),
  };
}

/** A rollback could not put the unmigrated config back into a folder that has moved since. */
function refuseMigrationInMotion(plan: Plan, moves: Move[]): void {
  const migrated = plan.migrate.flatMap(({ changes = [] }) => changes);
  for (const { from } of moves.filter((move) => migrated.includes(`${move.from}/config.yaml`))) {
    const problem = `${from} would be parked by the same change that migrates its config to a newer Hermes.`;
    plan.refusals.push(new FleetError(problem, "park it first, and change the version in another apply."));
  }
}

/** The other kinds planned against the folders as they were found. Their writes land after these moves. */
function redirect(plan: Plan, moves: Move[]): void {
  const moved = (path: string): string => {
    const move = moves.find(({ from }) => path.startsWith(`${from}/`));
    return move ? move.to + path.slice(move.from.length) : path;
  };
  for (const write of plan.writes) {
    if (moved(write.path) !== write.path) Object.assign(write, { path: moved(write.path), readFrom: write.path });
  }
  for (const move of plan.moves) Object.assign(move, { from: moved(move.from), to: moved(move.to) });
  plan.moves.unshift(...moves);
}

function joinsOrLeavesMultiplexer({ declared, applied }: Profile): boolean {
  return (declared === "multiplexed") !== (applied === "multiplexed");
}

function isRescheduled({ name, applied }: Profile, { changes }: Plan): boolean {
  return applied === "multiplexed" && changes.some((change) => change.profile === name && movesNextRun(change));
}

function concernsMultiplexer(profile: Profile, { changedPaths }: Plan): boolean {
  const folder = servedFolder(profile.hermesHome, profile.name);
  const changes = readAtStart.some((name) => changedPaths.has(`${folder}/${name}`));
  return changes && [profile.declared, profile.applied].includes("multiplexed");
}
