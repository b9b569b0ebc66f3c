import { posix } from "node:path";
import { archiveProbes, archivesOfHome } from "../../../components/backups/host/archives.js";
import { downgradeNote } from "../../../components/backups/host/downgrade.js";
import { reselectDependencies } from "../../../components/hermes/host/dependencies.js";
import { readReleases, releaseProbes } from "../../../components/hermes/host/installed.js";
import { relock } from "../../../components/managed-scope/host/relock.js";
import { noLongerGoverned, verifications } from "../../../components/preloop/host/rolled-back.js";
import { followKeys } from "../../../components/profiles/host/next-runs.js";
import { actionOf, observe, parseShared, placeOf, type Applied, type Host, type Step } from "../../converge/index.js";
import { holdWrite } from "../../converge/hold.js";
import { supervised, unlessStopped, type Service } from "../../converge/in-service.js";
import { formatManifest, manifestPath } from "../../converge/manifest.js";
import { transitionsOf, type Transition } from "../../converge/transitions.js";
import { FleetError } from "../../errors.js";
import { BrokenFileError, formatOf } from "../../formats/index.js";
import { canonical, sha256 } from "../../hash.js";
import { profileOf } from "../../hermes/profile-folders.js";
import { parseJson, type Json } from "../../json.js";
import { saltedHash } from "../../secrets/hash.js";
import { sh } from "../../shell.js";
import { readHistory } from "../history.js";
import { stillDiffers } from "../still-differs.js";
import { isAgent, servicesOf } from "./applied-host.js";
import { changedSince, installersChanged, marksOf } from "./beyond-rollback.js";
import { previousPath, previousSchema, previousWrite, type KeptKey, type Previous } from "./previous.js";
import { nothingRuns, Recovery, withHold, type RecoveryResult, type RecoveryRequest } from "./recovery.js";

type Edits = Map<string, Json | undefined>;

/** Puts back the release and our keys as they were before the last apply that changed either, and leaves a hold. */
export function rollback(host: Host, request: RecoveryRequest): Promise<RecoveryResult> {
  return Recovery.on(host, "rollback", request, async (run) => {
    const { plan, hostState } = run;
    const { manifest, observed } = hostState;
    const { layout, target } = host;
    if (request.profile && servicesOf(hostState, request.profile).length === 0) return nothingRuns(request);
    const path = previousPath(layout, target.scope);
    const receipts = sh`grep -D skip -ah '' ${layout.earlierReceipts} ${layout.receipts}`;
    await observed.add(host, [
      { file: path },
      { script: receipts },
      ...releaseProbes(layout),
      ...archiveProbes(target.backups),
    ]);
    const previous = readPrevious(observed.file(path)?.bytes);
    if (!manifest || !previous) throw nothingToGoBackTo([]);

    const applied = structuredClone(manifest.applied);
    const isChosen = (file: string): boolean => !request.profile || profileOf(posix.dirname(file)) === request.profile;
    const files = Object.keys(previous.keys).filter(isChosen);
    const release = request.profile ? undefined : previous.release;
    const databaseNote = release && planRelease(host, run, release, applied);
    if (!release && previous.release) plan.notes.push("the release is shared by all profiles, and stays");
    const edited = files.flatMap((file) => planKeys(host, run, file, previous.keys[file]!, applied));
    const lost = files.flatMap((file) => lostKeys(file, previous.keys[file]!));
    const stays = [
      ...lost,
      ...(previous.marks ? changedSince(previous.marks, marksOf(manifest), request.profile) : []),
      ...installersChanged(readHistory(observed.output(receipts)).runs, previous.until, target),
    ];
    if (plan.changes.length === 0) throw nothingToGoBackTo([...plan.notes, ...stays.map(notPutBack)]);
    if (stays.length > 0 && !request.partial) throw notWhole(stays, previous.until);
    plan.notes.push(...stays.map(notPutBack));
    if (!previous.marks)
      plan.notes.push("an earlier hermes-fleet made that apply, so whether it changed more than this is not known");

    const manifests = { own: manifest, others: hostState.others, damaged: false };
    await relock(host, { plan, observed, manifests, applied, edited: new Map(edited) });
    await reselectDependencies(host, applied.release, run.planning);

    const agents = hostState.services.filter(isAgent);
    const transitionsAmong = (services: Service[]): Transition[] => {
      const watching = supervised(services, [layout.current]);
      return transitionsOf(watching, watching, plan.changedPaths);
    };
    const transitions = transitionsAmong(unlessStopped(agents, hostState.holds));
    if (transitions.length < transitionsAmong(agents).length) {
      plan.notes.push("what is stopped stays stopped, and was not seen to serve");
    }
    const affected = agents.filter((one) => transitionsAmong([one]).length > 0);
    forgetNewChannels(affected, previous, applied);
    await run.interrupt(transitions, hostState.holds);
    await followKeys(host, Object.keys(applied.keys ?? {}), plan, observed);
    plan.steps.verify.push(readBack(release?.folder, edited));

    const keys = Object.fromEntries(Object.entries(previous.keys).filter(([file]) => !files.includes(file)));
    const recorded = { ...manifest, generation: manifest.generation + 1, applied };
    plan.writes.push(
      previousWrite(path, { ...previous, release: release ? undefined : previous.release, keys }),
      holdWrite(layout, withHold(hostState.holds, "rollback", request)),
      { path: manifestPath(layout, target.scope), content: formatManifest(recorded) },
    );
    plan.steps.afterConfirm.push(...verifications(recorded));
    if (databaseNote) host.progress(databaseNote);
    await run.carryOut("going back");
    const notes = [`undid the apply of ${previous.until}`, ...plan.notes, ...(databaseNote ? [databaseNote] : [])];
    const status = stays.length > 0 ? "partly rolled back" : "rolled back";
    return { status, notes, ungoverned: noLongerGoverned(manifest, recorded) };
  });
}

const notPutBack = (what: string): string => `not put back: ${what}`;

function notWhole(stays: string[], until: string): FleetError {
  const problem = `it cannot go back wholly to before ${until}, so nothing was changed. These cannot be put back:`;
  return new FleetError(
    [problem, ...stays].join("\n    "),
    "apply the earlier inventory, which puts back all of it. Or add --partial, to put back only the release and the other keys.",
  );
}

function nothingToGoBackTo(notes: string[]): FleetError {
  const problem = ["there is nothing to go back to, and nothing was changed.", ...notes].join("\n");
  return new FleetError(problem, "put what you want in the inventory, and apply it.");
}

function readPrevious(bytes?: Buffer): Previous | undefined {
  const previous = parseJson(previousSchema, bytes?.toString());
  if (previous || !bytes) return previous;
  // The parser's own message is not shown: it would quote the file, which may contain a secret.
  throw nothingToGoBackTo(["what was kept for a rollback is damaged, or from a newer hermes-fleet"]);
}

/** Returns what the operator must know about the database, if anything. */
function planRelease(
  { layout, target }: Host,
  { plan, hostState }: Recovery,
  { folder, description }: NonNullable<Previous["release"]>,
  applied: Applied,
): string | undefined {
  const { all, current } = readReleases(layout, hostState.observed);
  const installed = all.find((one) => one.folder === folder);
  if (!installed?.runnable) throw nothingToGoBackTo([`${description} is no longer whole on the host`]);
  const observed = applied.release?.description;
  plan.changes.push({
    kind: "release",
    item: "hermes",
    action: "change",
    cause: "pending",
    observed,
    declared: description,
  });
  // Two releases of one version differ in their packages.
  const replaced = observed === description ? "with the packages that it had before" : `in place of ${observed}`;
  plan.notes.push(`hermes is ${description} again, ${replaced}`);
  plan.replace({ path: layout.current, link: `${layout.releases}/${folder}` });
  applied.release = { folder, description, previous: applied.release?.folder, home: applied.release?.home };
  const archives = archivesOfHome(target.backups, hostState.observed);
  return downgradeNote({ from: current ?? {}, to: installed, archives, host: target.name, by: "rollback" });
}

const whyLost = {
  dropped: "a secret that leaves the inventory is not kept",
  rotated: "a secret's earlier value is not kept",
  edited: "its earlier value had been changed on the host",
  revoked: "the token that went with these settings has been revoked",
};

function lostKeys(path: string, kept: Record<string, KeptKey>): string[] {
  return Object.entries(kept).flatMap(([key, { lost }]) => (lost ? `${key} in ${path}: ${whyLost[lost]}` : []));
}

function planKeys(
  host: Host,
  run: Recovery,
  path: string,
  kept: Record<string, KeptKey>,
  applied: Applied,
): [path: string, edits: Edits][] {
  const { plan, hostState } = run;
  const { observed, manifest } = hostState;
  const record = applied.keys?.[path];
  if (!record) return [];
  const item = placeOf(path, observed);
  const [found, file] = [observed.file(item), parseShared(path, observed)];
  if (!found) throw new FleetError(`${item} is gone.`, "restore a backup, or apply the inventory.");
  if (file instanceof BrokenFileError) throw new FleetError(`${item} is broken at ${file.problem}.`, file.next);

  // Removals first, since a key that goes may be the parent or child of one that returns.
  const keys = Object.entries(kept)
    .filter(([, { lost }]) => !lost)
    .sort(([, a], [, b]) => Number(a.value !== undefined) - Number(b.value !== undefined));
  for (const [key, { value, secret, theirs }] of keys) {
    if (secret && typeof value === "string") host.redactor.add(value);
    if (theirs || value === undefined) delete record[key];
    else record[key] = { hash: saltedHash(manifest!.salt, canonical(value)), secret };
    plan.changes.push({ kind: "keys", item, key, action: actionOf(value, file.get(key)), cause: "pending" });
    const now = secret ? "holds an OLD SECRET again, which may have been revoked" : "has its earlier value";
    plan.notes.push(`${key} in ${item} ${value === undefined ? "is removed" : now}`);
  }
  if (keys.length === 0) return [];
  const edits: Edits = new Map(keys.map(([key, { value }]) => [key, value]));
  plan.writes.push({ path: item, content: file.edit(edits), readAs: sha256(found.bytes) });
  plan.changedPaths.push(path);
  return [[item, edits]];
}

/** A channel that the undone apply switched on will not connect, and must not be waited for. */
function forgetNewChannels(services: Service[], { channels }: Previous, applied: Applied): void {
  for (const service of services) {
    const [{ name, gateway }, recorded] = [service, applied.services?.[service.name]];
    const earlier = channels[name];
    if (!gateway || !recorded || !earlier) continue;
    const kept = gateway.channels.filter((one) => earlier.includes(one));
    service.gateway = recorded.gateway = { ...gateway, channels: kept };
  }
}

/** An exit code is no proof: the rollback counts only if the host shows it once the gateway has started. */
function readBack(folder: string | undefined, files: [path: string, edits: Edits][]): Step {
  return {
    doing: "reading back",
    async run(host) {
      const observed = await observe(host, [...releaseProbes(host.layout), ...files.map(([file]) => ({ file }))]);
      const { current } = readReleases(host.layout, observed);
      if (folder && current?.folder !== folder) throw new FleetError("the release did not change.");
      for (const [path, edits] of files) {
        const file = formatOf(path).parse(observed.file(path)?.bytes ?? Buffer.alloc(0));
        for (const [key, value] of edits) {
          if (value === undefined || canonical(file.get(key)) === canonical(value)) continue;
          throw stillDiffers("the rollback", { kind: "keys", item: path, key, action: "change", cause: "edited" });
        }
      }
    },
  };
}
