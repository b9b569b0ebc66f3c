// Each agent that a host really has, declared or not, with its real settings.
import { posix } from "node:path";
import { whereNow, type Observed, type Planning, type Target } from "../../../src/converge/index.js";
import { FleetError } from "../../../src/errors.js";
import { BrokenFileError, formatOf, type SharedFile } from "../../../src/formats/index.js";
import { joinKey, splitKey } from "../../../src/formats/key-path.js";
import { splitMemberKey } from "../../../src/formats/members.js";
import { systemManagedFolder } from "../../../src/hermes/access-keys.js";
import { defaultProfile, servedFolder } from "../../../src/hermes/profile-folders.js";
import { abilitiesOf } from "../../../src/hermes/releases.js";
import { isMap, type Json, type JsonMap } from "../../../src/json.js";
import { overlay } from "../../profiles/inherit.js";
import { nest } from "../../settings/schema.js";
import { overlap } from "../render.js";
import { settingsFiles, type Listing } from "./listing.js";

export type Part = keyof typeof settingsFiles;
export type RealSettings = Record<Part, JsonMap>;

/** The `config.yaml` and `.env` of one folder. */
export interface Layer {
  folder: string;
  files: Partial<Record<Part, SharedFile>>;
}

export interface FoundAgent {
  profile: string;
  /** Where its data is while it is served, and where it was found. */
  folder: string;
  place: string;
  /** `other` is another scope's, such as a `Profile` resource's. */
  declaredBy?: "us" | "other";
  /** Its own files, then those that win over them. */
  layers: Layer[];
  /** As Hermes reads them. */
  settings: RealSettings;
  /** The keys that any scope declares. */
  owned: Record<Part, string[]>;
  /** Settings files that are there and cannot be judged, each with the reason. */
  unreadable: [path: string, reason: string][];
}

export interface Scene extends Pick<Planning, "target" | "manifests" | "observed"> {
  /** With this, the agents are as the plan so far will leave them. */
  earlier?: Pick<Planning["earlier"], "writes" | "moves">;
  /** Another managed scope that the agent in a folder reads. */
  managedFolderOf?: (folder: string) => string | undefined;
}

const parts = Object.keys(settingsFiles) as Part[];

/** Parked profiles are left out, since nothing runs them. */
export function agentsOn(listing: Listing, scene: Scene): FoundAgent[] {
  const { target, manifests, earlier } = scene;
  const { hermesHome, profiles } = target.survey!;
  const ours = [defaultProfile, ...profiles.filter((name) => target.profiles?.states[name] !== "parked")];
  const { readsProfileMarkers } = abilitiesOf(target.release!.version);
  const others = listing
    .paths("profile")
    .filter((folder) => !(readsProfileMarkers && listing.has("deleted", folder)))
    .filter((folder) => !earlier?.moves.some(({ from }) => from === folder));
  const isClaimed = (folder: string): boolean => manifests.others.some(({ claims }) => claims.includes(folder));
  return [
    ...ours.map((profile) => readAgent(profile, servedFolder(hermesHome, profile), "us", listing, scene)),
    ...others.map((one) => readAgent(posix.basename(one), one, isClaimed(one) ? "other" : undefined, listing, scene)),
  ];
}

/** What a file of ours will hold after the writes that are planned so far. */
export function plannedBytes(path: string, { earlier, observed }: Pick<Scene, "earlier" | "observed">): Buffer {
  const planned = earlier?.writes.findLast((write) => (write.readFrom ?? write.path) === path)?.content;
  return planned === undefined ? bytesOf(path, observed) : Buffer.from(planned);
}

const bytesOf = (path: string, observed: Observed): Buffer => observed.file(path)?.bytes ?? Buffer.alloc(0);

function readAgent(
  profile: string,
  folder: string,
  declaredBy: FoundAgent["declaredBy"],
  listing: Listing,
  scene: Scene,
): FoundAgent {
  const { target, manifests, observed } = scene;
  const place = declaredBy === "us" ? whereNow(folder, observed) : folder;
  const unreadable: FoundAgent["unreadable"] = [];
  const layerIn = (from: string, read: (path: string) => Buffer, problems: typeof unreadable = []): Layer => {
    const files = parts.flatMap((part) => {
      const path = `${from}/${settingsFiles[part]}`;
      try {
        return [[part, formatOf(path).parse(read(path))] as const];
      } catch (error) {
        if (!(error instanceof FleetError)) throw error;
        problems.push([path, error instanceof BrokenFileError ? `broken at ${error.problem}` : "unreadable"]);
        return [];
      }
    });
    return { folder: from, files: Object.fromEntries(files) };
  };
  const listed = (path: string): Buffer => {
    if (listing.has("unreadable", path)) throw new FleetError(`${path} cannot be read.`);
    return Buffer.from(listing.text("file", path) ?? "");
  };

  // Hermes ignores a managed file that it cannot read, and a container does not see the host's.
  const managed = [scene.managedFolderOf?.(folder), target.release?.method !== "docker" && systemManagedFolder];
  const layers = [
    layerIn(place, declaredBy === "us" ? (path) => plannedBytes(path, scene) : listed, unreadable),
    ...managed.flatMap((one) => (one ? layerIn(one, (path) => bytesOf(path, observed)) : [])),
  ];
  const sections = [target, ...manifests.others.map(({ applied }) => applied)];
  const keysIn = (part: Part): string[] =>
    sections.flatMap(({ keys }) => Object.keys(keys?.[`${folder}/${settingsFiles[part]}`] ?? {}));
  const { environment = {} } = target.survey!;
  const inService = Object.keys(environment).filter((name) => layers.every(({ files }) => !files.env?.get(name)));
  const owned = { config: keysIn("config"), env: [...keysIn("env"), ...inService] };
  return { profile, folder, place, declaredBy, layers, settings: settingsOf(layers, environment), owned, unreadable };
}

const isVariable = (key: string): boolean => /^[A-Z][A-Z0-9_]*$/.test(key);

function settingsOf(layers: Layer[], environment: Record<string, string>): RealSettings {
  const valuesOf = (part: Part): JsonMap =>
    overlay(...layers.map(({ files }) => files[part]?.values() ?? {})) as JsonMap;
  const entries = Object.entries(valuesOf("config"));
  // A gateway exports the scalars at the top of config.yaml, where `hermes config set NAME` may have put a variable.
  const exported = entries.filter(([key, value]) => isVariable(key) && typeof value !== "object");
  const env = { ...Object.fromEntries(exported), ...environment, ...valuesOf("env") };
  const expand = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(expand);
    if (isMap(value)) return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, expand(one)]));
    if (typeof value !== "string") return value;
    return value.replace(/\$\{(?:env:)?(\w+)\}/g, (text, name: string) => {
      const found = env[name];
      return typeof found === "string" ? found : text;
    });
  };
  return { env, config: expand(Object.fromEntries(entries.filter(([key]) => !isVariable(key)))) as JsonMap };
}

/** Where a value of `settings` is written. */
export interface Source {
  path: string;
  part: Part;
  key: string;
  value?: Json;
  isDeclared: boolean;
}

/** Takes a path within `settings`, such as `["env", "NAME"]`. */
export function sourceOf([first, ...rest]: string[], { layers, owned, place }: FoundAgent): Source {
  const key = joinKey(rest);
  const candidates = (first === "env" ? (["env", "config"] as const) : (["config"] as const)).flatMap((part) =>
    layers.toReversed().map(({ folder, files }) => ({ folder, part, value: files[part]?.get(key) })),
  );
  const found = candidates.find(({ value }) => value !== undefined);
  const { folder = place, part = first as Part, value } = found ?? {};
  return { path: `${folder}/${settingsFiles[part]}`, part, key, value, isDeclared: owns(owned[part], key) };
}

export const owns = (owned: string[], key: string): boolean => owned.some((one) => overlap(one, key));

/** An agent's declared keys in the shape of its settings. Secrets stay references. */
export function declaredSettings(folder: string, { keys = {}, survey }: Target): Record<Part, Record<string, unknown>> {
  const leaves = Object.entries(keys[`${folder}/config.yaml`] ?? {}).filter(([key]) => !splitMemberKey(key));
  const nested = leaves.map(([key, value]) => nest(splitKey(key), value));
  return { config: overlay(...nested), env: { ...survey?.environment, ...keys[`${folder}/.env`] } };
}
