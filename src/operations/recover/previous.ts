// What `rollback` goes back to: the release and our keys as they were before the last apply that changed either.
import * as z from "zod";
import { seatKeys } from "../../../components/cotal/host/profile-keys.js";
import { droppedKeys, withDropped } from "../../../components/managed-scope/host/dropped.js";
import type { AppliedKeys } from "../../../components/settings/host/keys.js";
import { parseShared, type Layout, type Write } from "../../converge/index.js";
import type { Inspection } from "../../converge/inspect.js";
import { BrokenFileError, type SharedFile } from "../../formats/index.js";
import { canonical } from "../../hash.js";
import { mapDefined, unlessEmpty, type Json } from "../../json.js";
import { saltedHash } from "../../secrets/hash.js";
import { marksOf } from "./beyond-rollback.js";

/** These must keep agreeing with the profiles and seats that there are, which a rollback leaves as it finds them. */
const followsLayout = ["gateway.multiplex_profiles", "gateway.standalone", ...Object.keys(seatKeys)];

const keptKey = z.object({
  /** Absent if there was no such key, or it is `lost`. */
  value: z.custom<Json>().optional(),
  /** The key was not ours then. */
  theirs: z.literal(true).optional(),
  secret: z.literal(true).optional(),
  /**
   * `dropped`, `rotated`: a secret that was withdrawn. `edited`: the host no longer had the value that we applied.
   * `revoked`: it went with a token that has been replaced.
   */
  lost: z.enum(["dropped", "rotated", "edited", "revoked"]).optional(),
});

export const previousSchema = z.object({
  format: z.literal(1),
  /** When the apply that replaced all this was made. */
  until: z.string(),
  release: z.object({ folder: z.string(), description: z.string() }).optional(),
  /** By file, then by key. Only what changed. */
  keys: z.record(z.string(), z.record(z.string(), keptKey)),
  /** The channels that each gateway had, by service. */
  channels: z.record(z.string(), z.array(z.string())),
  /** The rest of the host as it was then. An earlier hermes-fleet did not record it. */
  marks: z.record(z.string(), z.string()).optional(),
});
export type Previous = z.infer<typeof previousSchema>;
export type KeptKey = z.infer<typeof keptKey>;

export const previousPath = (layout: Layout, scope: string): string => `${layout.root}/previous.${scope}.json`;

export function previousWrite(path: string, previous: Previous): Write {
  const isEmpty = !previous.release && Object.keys(previous.keys).length === 0;
  return { path, content: isEmpty ? undefined : `${JSON.stringify(previous)}\n` };
}

/** Replaces what was kept whenever the release or a key changes, so a dropped secret leaves with the same apply. */
export function keepPrevious(path: string, before: Inspection, record: Inspection["record"]): Write[] {
  const { own } = before.manifests;
  if (!own) return [{ path }];
  const [was, now] = [own.applied, record.applied];
  const movesOn = was.release?.folder !== now.release?.folder;
  if (!movesOn && canonical(was.keys ?? {}) === canonical(now.keys ?? {})) return [];

  // A file that joins or leaves does so with its profile, which a rollback neither removes nor brings back.
  const keys = mapDefined(was.keys ?? {}, (old, file) => {
    if (!now.keys?.[file]) return undefined;
    const found = parseShared(file, before.observed);
    const read =
      found instanceof BrokenFileError ? found : withDropped(found, droppedKeys(file, found, own, before.observed));
    return unlessEmpty(Object.fromEntries(changedKeys(old, now.keys[file], read, own.salt)));
  });
  return [
    previousWrite(path, {
      format: 1,
      until: new Date().toISOString().replace(/\.\d+/, ""),
      release: movesOn && now.release ? was.release : undefined,
      keys,
      channels: mapDefined(was.services ?? {}, ({ gateway }) => gateway?.channels),
      marks: marksOf(own),
    }),
  ];
}

function changedKeys(
  was: AppliedKeys,
  now: AppliedKeys,
  file: SharedFile | BrokenFileError,
  salt: string,
): [string, KeptKey][] {
  // What was issued is revoked once it is replaced, so it never comes back, nor do the settings that depended on it.
  const issuer = (keys: AppliedKeys): string | undefined => Object.values(keys).find((key) => key.issuedBy)?.issuedBy;
  if (issuer(was) && issuer(was) !== issuer(now)) {
    return Object.keys(was).flatMap((key) => (now[key]?.hash === was[key]!.hash ? [] : [[key, { lost: "revoked" }]]));
  }
  const added = Object.keys(now).filter((key) => !Object.hasOwn(was, key));
  const valueOf = (key: string): Json | undefined => (file instanceof BrokenFileError ? undefined : file.get(key));
  const hashOf = (value?: Json): string | undefined =>
    value === undefined ? undefined : saltedHash(salt, canonical(value));
  const changed = Object.entries(was).flatMap(([key, { hash, secret }]): [string, KeptKey][] => {
    if (now[key]?.hash === hash || (was[key]!.issuedBy && now[key]?.issuedBy)) return [];
    if (secret) return [[key, { lost: now[key]?.secret ? "rotated" : "dropped" }]];
    const value = valueOf(key);
    return [[key, hashOf(value) === hash ? { value } : { lost: "edited" }]];
  });
  // A key that we took over goes back to the value that its user had given it.
  const taken = added.flatMap((key): [string, KeptKey][] => {
    const value = valueOf(key);
    return hashOf(value) === now[key]!.hash ? [] : [[key, { value, theirs: true, secret: now[key]!.secret }]];
  });
  return [...taken, ...changed].filter(([key]) => !followsLayout.includes(key));
}
