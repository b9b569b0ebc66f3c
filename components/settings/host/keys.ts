import { posix } from "node:path";
import * as z from "zod";
import {
  actionOf,
  causeOf,
  modeChange,
  namesIn,
  ownerOf,
  parseShared,
  placeOf,
  probesWherever,
} from "../../../src/converge/index.js";
import type { Change, Kind, Label, OwnedKeys, Planning } from "../../../src/converge/index.js";
import { describeIssued, isIssuedRef, type IssuedRef } from "../../../src/converge/issued.js";
import { envValueProblem } from "../../../src/formats/env-value.js";
import { BrokenFileError, type SharedFile } from "../../../src/formats/index.js";
import { splitMemberKey } from "../../../src/formats/members.js";
import { canonical, sha256 } from "../../../src/hash.js";
import { profileAt } from "../../../src/hermes/profile-folders.js";
import type { Json } from "../../../src/json.js";
import { saltedHash } from "../../../src/secrets/hash.js";
import { looksSecret, type Redactor } from "../../../src/secrets/redact.js";
import { describeSource, isSecretRef } from "../../../src/secrets/reference.js";
import { droppedKeys, withDropped } from "../../managed-scope/host/dropped.js";

const appliedKey = z.object({ hash: z.string(), secret: z.literal(true).optional(), issuedBy: z.string().optional() });
export type AppliedKeys = Record<string, z.infer<typeof appliedKey>>;

const privateMode = "600";

declare module "../../../src/converge/declaration.js" {
  interface Applied {
    keys?: Record<string, AppliedKeys>;
  }
}

/** Our keys in files that Hermes and its user also write. The manifest records a salted hash of each value. */
export const keys: Kind<Record<string, OwnedKeys>, Record<string, AppliedKeys>> = {
  section: "keys",
  applied: z.record(z.string(), z.record(z.string(), appliedKey)),

  probes: (declared, applied) =>
    namesIn(declared, applied).flatMap((path) => [
      ...probesWherever(posix.dirname(path), (folder) => ({ file: `${folder}/${posix.basename(path)}` })),
      ...Object.values(declared?.[path] ?? {}).flatMap((value) =>
        isIssuedRef(value) && value.issued.file ? [{ file: value.issued.file }] : [],
      ),
    ]),

  learn(declared = {}, applied = {}, planning) {
    for (const path of namesIn(declared, applied)) {
      const file = parseShared(path, planning.observed);
      if (!(file instanceof BrokenFileError)) learnSecrets(file, declared[path], applied[path], planning.redactor);
    }
  },

  plan(declared = {}, applied = {}, planning) {
    const { leaving, manifests, observed } = planning;
    const losesKeys = (path: string): boolean => Object.values(applied[path] ?? {}).some((key) => goes(key, planning));
    const isLocked = (path: string): boolean =>
      posix.dirname(path) in (manifests.own?.applied.managedScope?.folders ?? {});
    const parsed = namesIn(declared, applied)
      .filter((path) => !leaving || losesKeys(path) || isLocked(path))
      .map((path) => [path, parseShared(path, observed)] as const)
      .filter(([path, file]) => !(leaving && file instanceof BrokenFileError && !losesKeys(path)));
    const inPlace = Object.keys(declared).filter((path) => placeOf(path, observed) === path);
    planning.plan.sharedFiles.push(...inPlace);
    const records: Record<string, AppliedKeys> = {};
    for (const [path, file] of parsed) {
      const record =
        file instanceof BrokenFileError
          ? refuseBroken(path, file, applied[path], planning)
          : planFile({ path, file, declared: declared[path], applied: applied[path] }, planning);
      if (declared[path]) records[path] = record;
    }
    return records;
  },
};

/** A host that leaves the fleet keeps its settings, which the agent's data may need, and loses only our secrets. */
function goes(key: AppliedKeys[string] | undefined, { leaving, target }: Planning): boolean {
  return Boolean(!leaving || target.addOn || key?.secret);
}

const standsForSecret = (value: unknown): boolean => isSecretRef(value) || isIssuedRef(value);

function labelFor(path: string, planning: Planning): Label {
  return { kind: "keys", item: placeOf(path, planning.observed), ...ownerOf(posix.dirname(path)) };
}

export function learnSecrets(
  file: SharedFile,
  declared: OwnedKeys = {},
  applied: AppliedKeys = {},
  redactor: Redactor,
): void {
  const ours = namesIn(declared, applied).filter((key) => standsForSecret(declared[key]) || applied[key]?.secret);
  const theirs = Object.entries(file.values()).flatMap(([key, value]) => (looksSecret(key) ? [value] : []));
  for (const value of [...ours.map((key) => file.get(key)), ...theirs]) {
    if (typeof value === "string") redactor.add(value);
  }
}

function refuseBroken(
  path: string,
  broken: BrokenFileError,
  applied: AppliedKeys | undefined,
  planning: Planning,
): AppliedKeys {
  const { plan, layout } = planning;
  const observed = `broken at line ${broken.line}: ${broken.reason}`;
  const label = labelFor(path, planning);
  plan.changes.push({ ...label, action: "change", cause: "edited", observed });
  plan.brokenFiles.push(label.item);
  plan.refuse(
    `${label.item} is ${observed}. Hermes may be running without its settings.`,
    `correct that line on the host, and apply again. An apply keeps a copy of the broken file in ${layout.saved}.`,
  );
  return applied ?? {};
}

interface Subject {
  path: string;
  file: SharedFile;
  declared?: OwnedKeys;
  applied?: AppliedKeys;
}

function planFile({ path, file, declared, applied }: Subject, planning: Planning): AppliedKeys {
  const { plan, observed, manifests } = planning;
  const dropped = droppedKeys(path, file, manifests.own, observed);
  const subject = { path, file: withDropped(file, dropped), declared, applied };
  const record: AppliedKeys = {};
  const edits = new Map<string, Json | undefined>();
  // Removals first, since a dropped key may be the parent or child of a new one.
  const names = namesIn(declared, applied).sort((a, b) => Number(owns(declared, a)) - Number(owns(declared, b)));
  for (const key of names) {
    const kept = owns(declared, key)
      ? planKey(key, subject, edits, planning)
      : planRemoval(key, subject, edits, planning);
    if (kept) record[key] = kept;
  }

  const label = labelFor(path, planning);
  const found = observed.file(label.item);
  const readAs = found ? sha256(found.bytes) : null;
  const exposed = found && declared && found.mode !== privateMode;
  if (exposed) plan.changes.push(modeChange(label, privateMode, found.mode, Boolean(applied)));
  // What Hermes dropped is not drift. It is written back with the next change, which may be one that unlocks it.
  const stays = ([key]: [string, Json]): boolean => owns(declared, key) || !goes(applied?.[key], planning);
  const all: Edits = new Map([...[...dropped].filter(stays), ...edits]);
  if (edits.size > 0) {
    const displacesTheirs = [...edits.keys()].some(
      (key) => !owns(applied, key) && !splitMemberKey(key) && file.get(key) !== undefined,
    );
    const copy = displacesTheirs && { keepCopy: true };
    plan.replace({ path: label.item, content: file.edit(all), mode: privateMode, readAs, ...copy });
  } else if (found && (exposed || all.size > 0)) {
    plan.writes.push({
      path: label.item,
      content: all.size > 0 ? file.edit(all) : found.bytes,
      mode: privateMode,
      readAs,
    });
  }
  return record;
}

type Edits = Map<string, Json | undefined>;

function planKey(key: string, subject: Subject, edits: Edits, planning: Planning): AppliedKeys[string] | undefined {
  const { path, file, declared = {}, applied = {} } = subject;
  const { plan, secrets, salt } = planning;
  const wanted = declared[key]!;
  const last = owns(applied, key) ? applied[key] : undefined;
  const found = file.get(key);
  const foundHash = hashOf(found, salt);
  const hashOfWanted = (value: Json): string => (value === found ? foundHash : hashOf(value, salt))!;
  plan.claims.push(`${key} in ${path}`);

  if (isIssuedRef(wanted)) return planIssued(key, wanted, subject, edits, planning);
  if (!isSecretRef(wanted)) {
    const hash = hashOfWanted(wanted);
    if (foundHash !== hash) {
      report(key, subject, wanted, planning);
      edits.set(key, wanted);
    }
    return { hash };
  }

  const shown = `(secret from ${describeSource(wanted.secret)})`;
  const secret = secrets.of(wanted.secret);
  if ("missing" in secret) {
    // Without its source, a secret can still be compared with what was last applied.
    plan.notes.push(`${key} in ${path} was not checked against its source: ${secret.missing}`);
    if (foundHash === undefined || (last && foundHash !== last.hash)) {
      report(key, subject, shown, planning);
      plan.changedPaths.push(placeOf(path, planning.observed));
    }
    return last;
  }
  const problem =
    path.endsWith(".env") && envValueProblem(key, secret.value, profileAt(posix.dirname(path)) !== undefined);
  if (problem) {
    plan.refuse(`${key} ${shown} cannot be written: ${problem}`, "change it at its source.");
    return last;
  }
  const hash = hashOfWanted(secret.value);
  if (foundHash !== hash) {
    const change = report(key, subject, shown, planning);
    if (last && last.hash !== hash) change.isRotation = true;
    edits.set(key, secret.value);
  }
  return { hash, secret: true };
}

/** An issued secret is kept while it matches the manifest. Otherwise the change asks its issuer for a new one. */
function planIssued(
  key: string,
  wanted: IssuedRef,
  subject: Subject,
  edits: Edits,
  planning: Planning,
): AppliedKeys[string] | undefined {
  const { path, file, applied } = subject;
  const { plan, issued, salt, observed } = planning;
  const { by, prefix = "", file: source } = wanted.issued;
  const last = owns(applied, key) ? applied![key] : undefined;
  const fresh = source ? observed.file(source)?.bytes.toString().trim() : issued?.get(path, by);
  // What the host makes itself has no issuer to revoke it.
  const issuedBy = source ? undefined : by;
  const record = fresh
    ? { hash: hashOf(prefix + fresh, salt)!, secret: true as const, ...(issuedBy && { issuedBy }) }
    : last;
  const isKnown = source ? Boolean(fresh) : record?.issuedBy === by;
  if (isKnown && record?.hash === hashOf(file.get(key), salt)) return record;
  report(key, subject, describeIssued(wanted), planning).issuer = by;
  if (fresh) edits.set(key, prefix + fresh);
  else plan.changedPaths.push(placeOf(path, planning.observed));
  return record;
}

function planRemoval(key: string, subject: Subject, edits: Edits, planning: Planning): undefined {
  if (!goes(subject.applied?.[key], planning)) return;
  const overlaps = (other: string): boolean => other.startsWith(`${key}.`) || key.startsWith(`${other}.`);
  const found = subject.file.get(key);
  const isGone = found === undefined || (found === false && splitMemberKey(key) !== undefined);
  if (isGone || Object.keys(subject.declared ?? {}).some(overlaps)) return;
  report(key, subject, undefined, planning);
  edits.set(key, undefined);
}

function report(key: string, subject: Subject, shown: Json | undefined, planning: Planning): Change {
  const { plan, redactor, salt } = planning;
  const { path, file, declared = {}, applied = {} } = subject;
  const found = file.get(key);
  const last = owns(applied, key) ? applied[key] : undefined;
  const isSecret = standsForSecret(declared[key]) || last?.secret;
  const masked = shown === undefined ? "(secret)" : "(another value)";
  const change: Change = {
    ...labelFor(path, planning),
    key,
    action: actionOf(shown, found),
    cause: causeOf(last?.hash, hashOf(found, salt)),
    declared: shown === undefined || standsForSecret(declared[key]) ? shown : redactor.value(key, shown),
    observed: found === undefined ? undefined : isSecret ? masked : redactor.value(key, found),
    at: ["keys", path, key],
    isSecret: Boolean(isSecret),
  };
  plan.changes.push(change);
  return change;
}

function owns(section: object | undefined, key: string): boolean {
  return section !== undefined && Object.hasOwn(section, key);
}

function hashOf(value: Json | undefined, salt: string): string | undefined {
  return value === undefined ? undefined : saltedHash(salt, canonical(value));
}
