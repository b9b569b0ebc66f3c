import { posix } from "node:path";
import * as z from "zod";
import { ownerOf, type Change, type Items, type Kind, type Planning } from "../../../src/converge/index.js";
import { fingerprint } from "../../../src/hash.js";
import { parkedFolder } from "../../../src/hermes/profile-folders.js";
import { editToPause, planJobEdits, type PlannedEdit } from "../../profiles/host/job-edits.js";
import { parseJobs } from "../../profiles/host/job-store.js";
import { isWithin } from "../../spec/fields.js";
import { itemKinds, type ItemKind } from "../render.js";
import { agentsOn, type FoundAgent } from "./agents.js";
import { recordTaken, removeKeys } from "./key-removal.js";
import { Listing } from "./listing.js";
import { nouns, undeclaredIn, unlisted, type Undeclared } from "./undeclared.js";

const changeKinds: Record<ItemKind, string> = {
  mcpServers: "keys",
  plugins: "plugin",
  jobs: "job",
  skills: "skill",
  profiles: "profile",
  channels: "keys",
};

/** Takes back whatever of some kinds is not declared: it is parked, paused or saved, and never deleted. */
export const exclusive: Kind<NonNullable<Items["exclusive"]>, string> = {
  section: "exclusive",
  applied: z.string(),
  irreversible: (taken) => [{ what: "what was parked, paused or saved because of exclusive", value: [taken] }],

  plan(declared, applied, planning) {
    const { plan, target, observed, earlier, leaving, redactor } = planning;
    if (!declared) return leaving ? undefined : applied;
    const listing = new Listing(target.survey!, observed);
    const search = { ...planning, listing, claims: earlier.claims };
    const kinds = itemKinds.filter((kind) => declared[kind]);
    for (const agent of agentsOn(listing, planning)) {
      // A profile that is parked takes all that it has along.
      const isParked = declared.profiles && !agent.declaredBy;
      const found = undeclaredIn(agent, isParked ? ["profiles"] : kinds, search);
      const taken = found.filter((one) => {
        const [change, obstacle] = [changeFor(one, agent, planning), obstacleTo(one, agent, listing)];
        (obstacle ? plan.postponed : plan.changes).push(change);
        if (obstacle) plan.notes.push(redactor.text(`${nouns[one.kind]} ${one.name} is not taken back: ${obstacle}`));
        return !obstacle;
      });
      takeBack(taken, agent, listing, planning);
      for (const path of isParked ? [] : unlisted(agent, listing)) {
        const label = { kind: "policy", item: redactor.text(path), ...ownerOf(agent.folder), setting: "exclusive" };
        plan.postponed.push({ ...label, action: "change", cause: "edited", observed: "(cannot be listed)" });
        plan.notes.push(`${label.item} is broken or too large, so what it has is not known; repair it on the host`);
      }
    }
    return recordTaken(applied, planning);
  },
};

function changeFor({ kind, name, path }: Undeclared, { folder }: FoundAgent, { redactor }: Planning): Change {
  const label = { kind: changeKinds[kind], item: redactor.text(path), ...ownerOf(folder), setting: "exclusive" };
  const key = ["mcpServers", "channels", "jobs"].includes(kind) ? redactor.text(`${nouns[kind]} ${name}`) : undefined;
  return { ...label, key, action: "remove", cause: "edited", observed: "(not declared)" };
}

/** Why it must be left to a person. */
function obstacleTo(one: Undeclared, agent: FoundAgent, listing: Listing): string | undefined {
  const { kind, path, keys = [], job } = one;
  if (kind !== "profiles" && !agent.declaredBy) return `declare profile ${agent.profile}, or add profiles to exclusive`;
  // The agent could aim a link at files that are not its own.
  const link = listing.paths("link").find((one) => one !== path && isWithin(path, one));
  if (link) return `${link} is a link, which an apply does not follow; remove it on the host`;
  const foreign = keys.find((key) => posix.dirname(key.path) !== agent.place);
  if (foreign) return `it is set in ${foreign.path}, which is the administrator's`;
  if (!job) return undefined;
  const namesakes = parseJobs(listing.text("file", path)!)!.filter(({ id }) => id === job.id);
  return typeof job.id === "string" && namesakes.length === 1 ? undefined : "it has no id of its own; remove it there";
}

function takeBack(taken: Undeclared[], agent: FoundAgent, listing: Listing, planning: Planning): void {
  const { plan, layout, target, redactor } = planning;
  const { folder, place } = agent;
  const say = ({ kind, name }: Undeclared, fate: string): void =>
    void plan.notes.push(redactor.text(`${nouns[kind]} ${name} in ${folder} is not declared, so an apply ${fate}`));
  const pauses: PlannedEdit[] = [];
  for (const one of taken) {
    const { kind, name, path, job } = one;
    const unique = fingerprint([path, Date.now()]);
    if (job) {
      pauses.push({ id: job.id as string, edit: editToPause(pauseReason), found: job });
      say(one, "pauses it");
    } else if (kind === "profiles") {
      const { hermesHome } = target.survey!;
      const isTaken = listing.has("parked", parkedFolder(hermesHome, name));
      const to = parkedFolder(hermesHome, isTaken ? `${name.slice(0, 40)}-${unique}` : name);
      plan.moves.push({ from: path, to });
      // The default profile's gateway may be serving it.
      plan.changedPaths.push(`${hermesHome}/config.yaml`);
      plan.notes.push(`profile ${name} is not declared, so an apply parks it in ${posix.dirname(to)}`);
    } else if (kind === "plugins" || kind === "skills") {
      const to = `${layout.saved}/${nouns[kind]}-${name.replace(/[^\w-]/g, "_").slice(0, 64)}.${unique}`;
      // A profile that returns from being parked has moved by then.
      plan.moves.push({ from: folder + path.slice(place.length), to });
      plan.changedPaths.push(`${folder}/${kind}`);
      say(one, `moves it to ${layout.saved}`);
    } else {
      say(one, `removes its keys, and keeps a copy of the file in ${layout.saved}`);
    }
  }
  planJobEdits(folder, pauses, planning);
  const keys = taken.flatMap((one) => one.keys ?? []);
  for (const path of new Set(keys.map((key) => key.path))) {
    const inFile = keys.filter((key) => key.path === path).map(({ key }) => key);
    removeKeys(`${folder}/${posix.basename(path)}`, inFile, planning);
  }
}

const pauseReason = "paused by hermes-fleet, because the inventory does not declare it";
