// What the managed folders should hold, given the values of each agent's keys.
import { foldersIn, foldersProbe, parseShared, type Planning, type Probe } from "../../../src/converge/index.js";
import type { Applied, Machine, Observed } from "../../../src/converge/index.js";
import { envValueProblem } from "../../../src/formats/env-value.js";
import { BrokenFileError, formatOf } from "../../../src/formats/index.js";
import { splitKey } from "../../../src/formats/key-path.js";
import { canonical } from "../../../src/hash.js";
import { managedVariable, systemManagedFolder } from "../../../src/hermes/access-keys.js";
import { isTrue } from "../../../src/hermes/channels.js";
import { defaultProfile, profileAt, profileNamePattern, servedFolder } from "../../../src/hermes/profile-folders.js";
import { abilitiesOf } from "../../../src/hermes/releases.js";
import type { Json } from "../../../src/json.js";
import { sh } from "../../../src/shell.js";
import { dangersIn } from "../../audit/dangers.js";
import { nest } from "../../settings/schema.js";
import { ownFolder, sharedFolder, type LockedAgents } from "../render.js";
import { profileOf } from "./dropped.js";

const fileNames = ["config.yaml", ".env"];

/** The home whose default profile has the shared folder, if there is one. */
export const sharingHome = (agents: LockedAgents): string | undefined =>
  Object.keys(agents).find((folder) => !profileAt(folder) && agents[folder] === "shared");

/** Each managed folder, with the folder of the agent that it is for. */
function foldersFor(agents: LockedAgents, machine: Machine): [managed: string, agent: string][] {
  const home = sharingHome(agents);
  const own = Object.keys(agents).map((agent): [string, string] => [ownFolder(machine, profileOf(agent)), agent]);
  return home ? [...own, [sharedFolder(machine), home]] : own;
}

/** Sorted, so that the declared and the applied agents give the same script, and need one round trip. */
export const pathsFor = (agents: LockedAgents, machine: Machine): string[] =>
  foldersFor(agents, machine)
    .flatMap(([folder]) => fileNames.map((name) => `${folder}/${name}`))
    .sort();

/** It says which files the machine's own managed scope has, and which of ours are links to their namesake there. */
const describeLinks = (paths: string[]): string => sh`
  for file in ${systemManagedFolder}/config.yaml ${systemManagedFolder}/.env; do [ ! -e "$file" ] || echo "has $file"; done
  for file in ${paths}; do
    [ -L "$file" ] || continue
    theirs=${systemManagedFolder}/\${file##*/}
    if [ "$file" -ef "$theirs" ] || { [ ! -e "$file" ] && [ ! -e "$theirs" ]; }; then kind=linked; else kind=astray; fi
    printf '%s %s\\n' "$kind" "$file"
  done`;

export function managedProbes(agents: LockedAgents, machine: Machine): Probe[] {
  const [paths, home] = [pathsFor(agents, machine), sharingHome(agents)];
  if (paths.length === 0) return [];
  return [...paths.map((file) => ({ file })), { script: describeLinks(paths) }, ...(home ? [foldersProbe(home)] : [])];
}

export function linksOf(agents: LockedAgents, machine: Machine, observed: Observed): string[] {
  const paths = pathsFor(agents, machine);
  return paths.length > 0 ? observed.output(describeLinks(paths)).split("\n") : [];
}

export interface ManagedFile {
  path: string;
  /** The folder of the agent that it is for. */
  agent: string;
  /** Without it, the file is a link to the machine's own, so that the administrator's settings stay in force. */
  content?: string;
}

export interface Locking extends Pick<Planning, "machine" | "observed" | "manifests" | "target"> {
  /** The values of the access keys that one agent's file is to have. */
  valuesIn: (path: string) => Map<string, Json>;
  profiles?: Applied["profiles"];
  /** Folders that are about to move away. */
  leavingFolders?: string[];
}

export function managedFiles(agents: LockedAgents, locking: Locking): { files: ManagedFile[]; notes: string[] } {
  const { machine, observed, target, valuesIn } = locking;
  const home = sharingHome(agents);
  const [others, strangers] = home ? [neighboursOf(home, locking), strangersIn(home, locking)] : [[], []];
  const notes = new Set<string>();
  const links = linksOf(agents, machine, observed);
  const sharedValues = (name: string): Map<string, Json> => {
    const lockable = [...valuesIn(`${home}/${name}`)].filter(([key, value]) => maySpread(name, key, value));
    if (strangers.length > 0 && lockable.length > 0) {
      const names = strangers.slice(0, 5).join(", ");
      notes.add(`no key is locked inside the gateway, because it also serves a profile that is not declared: ${names}`);
      return new Map();
    }
    const theirs = others.map((folder) => valuesIn(`${folder}/${name}`));
    return new Map(
      lockable.filter(([key, value]) => theirs.every((one) => canonical(one.get(key)) === canonical(value))),
    );
  };

  const files = foldersFor(agents, machine).flatMap(([folder, agent]) =>
    fileNames.map((name): ManagedFile => {
      const [path, theirs] = [`${folder}/${name}`, `${systemManagedFolder}/${name}`];
      const values = folder === sharedFolder(machine) ? sharedValues(name) : new Map(valuesIn(`${agent}/${name}`));
      // A container does not see the host's folder.
      if (links.includes(`has ${theirs}`) && target.release?.method !== "docker") {
        if (values.size > 0) notes.add(`${theirs} stays in force, so the declared keys of ${name} are not locked`);
        return { path, agent };
      }
      // Hermes then refuses to write the variable itself.
      if (name === ".env" && !envValueProblem(managedVariable, folder)) values.set(managedVariable, folder);
      if (values.size === 0) return { path, agent };
      const sorted = new Map([...values].sort(([a], [b]) => (a < b ? -1 : 1)));
      return { path, agent, content: formatOf(path).parse(Buffer.alloc(0)).edit(sorted) };
    }),
  );
  return { files, notes: [...notes] };
}

/**
 * A shared gateway may take up a new profile at any time, which must not inherit what opens an agent up. And it would
 * fill in a `${NAME}` from the default profile's variables.
 */
function maySpread(name: string, key: string, value: Json): boolean {
  const settings = nest([name === ".env" ? "env" : "config", ...splitKey(key)], value);
  return !canonical(value).includes("${") && dangersIn(settings, "").length === 0;
}

/** The declared profiles that the default profile's gateway serves too. */
function neighboursOf(home: string, { profiles }: Locking): string[] {
  const states = Object.entries(profiles?.states ?? {});
  return states.flatMap(([name, state]) => (state === "multiplexed" ? servedFolder(home, name) : []));
}

/** The profiles that nobody declares, if that gateway would serve them. */
function strangersIn(home: string, locking: Locking): string[] {
  const { observed, manifests, profiles, leavingFolders = [] } = locking;
  const strangers = foldersIn(home, observed).flatMap((folder) => {
    const { profile = "", hermesHome } = profileAt(folder) ?? {};
    const isKnown =
      Object.hasOwn(profiles?.states ?? {}, profile) || manifests.others.some(({ claims }) => claims.includes(folder));
    const isProfile = hermesHome === home && profile !== defaultProfile && profileNamePattern.test(profile);
    return isProfile && !isKnown && !leavingFolders.includes(folder) ? profile : [];
  });
  return strangers.length > 0 && multiplexes(home, locking) ? strangers : [];
}

function multiplexes(home: string, locking: Locking): boolean {
  const { target, observed } = locking;
  if (abilitiesOf(target.release?.version ?? "").mixesLayouts || neighboursOf(home, locking).length > 0) return true;
  const switches = {
    "config.yaml": ["gateway.multiplex_profiles", "multiplex_profiles"],
    ".env": ["GATEWAY_MULTIPLEX_PROFILES"],
  };
  return Object.entries(switches).some(([name, keys]) => {
    const [file, declared] = [parseShared(`${home}/${name}`, observed), target.keys?.[`${home}/${name}`]];
    return file instanceof BrokenFileError || keys.some((key) => isTrue(declared?.[key]) || isTrue(file.get(key)));
  });
}
