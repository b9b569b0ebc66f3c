// What an agent has that no scope declares, and that Hermes did not bring itself.
import { posix } from "node:path";
import type { Planning } from "../../../src/converge/index.js";
import { splitKey } from "../../../src/formats/key-path.js";
import { memberKey } from "../../../src/formats/members.js";
import { configKeysOf, declaredChannels, dig, sharedChannels, type Channel } from "../../../src/hermes/channels.js";
import { packagesPlugin } from "../../../src/hermes/packages.js";
import { abilitiesOf } from "../../../src/hermes/releases.js";
import { isMap, type JsonMap } from "../../../src/json.js";
import { filesOf } from "../../profiles/host/content.js";
import { idOf, parseJobs, storePath } from "../../profiles/host/job-store.js";
import { isWithin } from "../../spec/fields.js";
import type { ItemKind } from "../render.js";
import { declaredSettings, owns, sourceOf, type FoundAgent, type Scene, type Source } from "./agents.js";
import type { Listing } from "./listing.js";

/** It comes from the host, and is not yet redacted. */
export interface Undeclared {
  kind: ItemKind;
  name: string;
  /** The folder that it is, or the file that it is in. */
  path: string;
  /** The keys that make it. */
  keys?: Source[];
  job?: JsonMap;
}

export const nouns: Record<ItemKind, string> = {
  mcpServers: "MCP server",
  plugins: "plugin",
  jobs: "job",
  skills: "skill",
  profiles: "profile",
  channels: "channel",
};

export interface Search extends Scene, Pick<Planning, "root"> {
  listing: Listing;
  /** What this scope's kinds own. */
  claims: readonly string[];
}

type Finder = (agent: FoundAgent, search: Search) => Omit<Undeclared, "kind">[];

const finders: Record<ItemKind, Finder> = { mcpServers, plugins, jobs, skills, profiles, channels };

export function undeclaredIn(agent: FoundAgent, kinds: readonly ItemKind[], search: Search): Undeclared[] {
  // A manifest has only hashes, which do not tell what another scope's profile is meant to have.
  if (agent.declaredBy === "other") return [];
  return kinds.flatMap((kind) => finders[kind](agent, search).map((one) => ({ kind, ...one })));
}

/** The folders and files whose listing is not whole. */
export function unlisted({ place }: FoundAgent, listing: Listing): string[] {
  const store = listing.text("file", storePath(place));
  const folders = ["cron", "skills", "pairing", "platforms"].map((name) => `${place}/${name}`);
  return [
    ...(store !== undefined && !parseJobs(store) ? [storePath(place)] : []),
    ...folders.flatMap((folder) => listing.paths("unreadable", folder).slice(0, 1)),
  ];
}

function profiles({ declaredBy, profile, folder }: FoundAgent): ReturnType<Finder> {
  return declaredBy ? [] : [{ name: profile, path: folder }];
}

function mcpServers(agent: FoundAgent): ReturnType<Finder> {
  const servers = agent.settings.config.mcp_servers;
  return Object.keys(isMap(servers) ? servers : {}).flatMap((name) => {
    const source = sourceOf(["config", "mcp_servers", name], agent);
    return source.isDeclared ? [] : [{ name, path: source.path, keys: [source] }];
  });
}

/** The channels that an agent's real settings start. */
export function channelsOf({ profile, settings, declaredBy }: FoundAgent, { target }: Scene): Channel[] {
  const state = declaredBy === "us" ? target.profiles?.states[profile] : undefined;
  const hasOwnGateway = profile === "default" || state === "standalone" || dig(settings.config, "gateway.standalone");
  return (hasOwnGateway ? declaredChannels : sharedChannels)(settings, target.release!.version);
}

function channels(agent: FoundAgent, search: Search): ReturnType<Finder> {
  const { version } = search.target.release!;
  const declared = declaredChannels(declaredSettings(agent.folder, search.target), version).map(({ name }) => name);
  return channelsOf(agent, search).flatMap(({ name, enabledBy = [], forcedBy = [] }) => {
    if (declared.includes(name)) return [];
    const paths = [...new Set(["enabled", ...enabledBy.flat(), ...forcedBy.flat()])].flatMap((key) =>
      /^[A-Z]/.test(key) ? [["env", key]] : configKeysOf(name, key, version).map((one) => ["config", ...splitKey(one)]),
    );
    const keys = paths.map((path) => sourceOf(path, agent)).filter((one) => one.value !== undefined && !one.isDeclared);
    return keys.length > 0 ? [{ name, path: keys[0]!.path, keys }] : [];
  });
}

function jobs({ folder, place }: FoundAgent, { listing, target, manifests }: Search): ReturnType<Finder> {
  // A job that has left the inventory is the `jobs` kind's to remove.
  const sections = [target, ...[manifests.own ?? [], manifests.others].flat().map(({ applied }) => applied)];
  const names = sections.flatMap((one) => Object.keys((one as Pick<typeof target, "jobs">).jobs?.[folder] ?? {}));
  const ours = new Set<unknown>(names.map(idOf));
  const path = storePath(place);
  return (parseJobs(listing.text("file", path) ?? "[]") ?? [])
    .filter((job) => !ours.has(job.id) && (job.enabled ?? true))
    .map((job) => ({ name: [job.name, job.id].find((one) => typeof one === "string") ?? "(unnamed)", path, job }));
}

/** With a package manager, Hermes fetches these for itself as soon as its settings use them. */
const fetchedByHermes = ["homeassistant", "langfuse", "spotify"];

/** What any scope has claimed, and what the plan so far takes away, as paths within a profile's folder. */
function accountedFor({ folder, place }: FoundAgent, { claims, manifests, earlier }: Search): string[] {
  const going = [
    ...(earlier?.moves.map(({ from }) => from) ?? []),
    ...(earlier?.writes.filter(({ content, link }) => (content ?? link) === undefined).map(({ path }) => path) ?? []),
  ];
  return [...claims, ...manifests.others.flatMap((other) => other.claims), ...going].flatMap((path) => {
    const base = [folder, place].find((one) => path.startsWith(`${one}/`));
    return base ? path.slice(base.length + 1) : [];
  });
}

function plugins(agent: FoundAgent, search: Search): ReturnType<Finder> {
  const { target, listing } = search;
  const { folder, place, settings, owned } = agent;
  const accounted = accountedFor(agent, search);
  const enabled = target.keys?.[`${folder}/config.yaml`]?.["plugins.enabled"];
  const hermesOwn = abilitiesOf(target.release!.version).hasPackageManager
    ? [packagesPlugin, ...fetchedByHermes, dig(settings.config, "memory.provider")]
    : [];
  const expected: unknown[] = [...hermesOwn, ...(Array.isArray(enabled) ? enabled : [])];
  return listing.paths("plugin", `${place}/plugins`).flatMap((path) => {
    const name = posix.relative(`${place}/plugins`, path);
    const isOurs = owned.config.includes(memberKey("plugins.enabled", name));
    if (isOurs || expected.includes(name) || accounted.some((one) => isWithin(one, `plugins/${name}`))) return [];
    // Hermes would look for a plugin that is still enabled.
    const key = memberKey("plugins.enabled", name);
    const isSwitchedOn = !owns(owned.config, "plugins.enabled") && /^[\w./-]+$/.test(name);
    const source: Source = { path: `${place}/config.yaml`, part: "config", key, isDeclared: false };
    return [{ name, path, keys: isSwitchedOn && agent.layers[0]!.files.config?.get(key) ? [source] : [] }];
  });
}

function skills(agent: FoundAgent, search: Search): ReturnType<Finder> {
  const { listing, target, root } = search;
  const { folder, place } = agent;
  const home = `${place}/skills`;
  const found = listing.paths("skill", home);
  const declared = found.length > 0 && filesOf(target.content?.[folder] ?? {}, root);
  // The project's skills changed during the run, which the `content` kind refuses.
  if (!declared) return [];
  const kept = new Set([...declared.keys(), ...accountedFor(agent, search)].map((name) => `${place}/${name}`));

  // Hermes records each skill that it bundles under the name in its header.
  const bundled = new Set((listing.text("file", `${home}/.bundled_manifest`) ?? "").match(/^[^:\n]+/gm));
  const headers = (listing.text("headers", home) ?? "").split("\n==> ").map((one) => one.split(" <==\n", 2));
  const names = new Map(headers.map(([path, text = ""]) => [path, /^name: *["']?([^"'\r\n]*)/m.exec(text)?.[1]]));
  for (const path of found) {
    if (bundled.has(names.get(`${path}/SKILL.md`)?.trim() || posix.basename(path))) kept.add(`${path}/SKILL.md`);
  }

  const keptPaths = [...kept];
  const taken: string[] = [];
  return found.flatMap((path) => {
    if (kept.has(`${path}/SKILL.md`) || taken.some((one) => isWithin(path, one))) return [];
    const name = posix.relative(home, path);
    // A folder that also has what is declared or bundled loses only the file that makes it a skill.
    if (keptPaths.some((one) => isWithin(one, path))) {
      return listing.has("link", path) ? [] : [{ name, path: `${path}/SKILL.md` }];
    }
    taken.push(path);
    return [{ name, path }];
  });
}
