import { isDeepStrictEqual } from "node:util";
import { FleetError } from "../../errors.js";
import { changedFiles, readDraft, withFiles, writeAll, type Draft } from "../../inventory/edit/draft.js";
import { SourceFile } from "../../inventory/edit/source-file.js";
import type { MergedHost } from "../../inventory/hosts.js";
import { descend, type Place } from "../../inventory/tree.js";
import type { Pin } from "./upstream.js";

type Wanted = Pick<Pin, "version" | "commit" | "branch">;
type Key = keyof Wanted;
type Sources = Map<string, SourceFile>;

/**
 * Gives these hosts the pin, and no other host. A value is changed where it is set, unless other hosts read it too;
 * then each chosen host gets its own. Returns the files that changed.
 */
export function writePin(root: string, names: string[], pin: Wanted): string[] {
  const before = readDraft(root);
  const takes = ({ name, spec }: MergedHost, key: Key): boolean =>
    names.includes(name) && (key === "version" || spec!.hermes.method === "installer");
  const change = { pin, takes };

  const moved = edit(before, (hosts, sources) => setKeys(["version", "commit"], change, hosts, sources));
  const expected = before.hosts.map((host) => meaningOf(host, change));
  // Adding or removing a line reads best, but other hosts may inherit it. Then each host says what it needs.
  const isExpected = (draft?: Draft): boolean =>
    isDeepStrictEqual(
      draft?.hosts.map((host) => meaningOf(host)),
      expected,
    );
  const after = [addOrRemoveBranch, setBranch]
    .map((plan) => moved && edit(moved, (hosts, sources) => plan(change, hosts, sources)))
    .find(isExpected);
  if (!after) {
    const branch = pin.branch ? `, branch: ${pin.branch}` : "";
    throw new FleetError(
      "The pin cannot be written without changing something else that shares a YAML anchor, so nothing was written.",
      `set it by hand: hermes: { version: ${pin.version}, commit: ${pin.commit}${branch} }`,
    );
  }
  const changed = changedFiles(before, after);
  writeAll(
    root,
    changed.map(([file, content]) => ({ file, content })),
  );
  return changed.map(([file]) => file);
}

interface Change {
  pin: Wanted;
  /** Whether a host is to get this key of the pin. */
  takes: (host: MergedHost, key: Key) => boolean;
}

/** Undefined if the edited inventory is not valid. */
function edit(draft: Draft, plan: (hosts: MergedHost[], sources: Sources) => void): Draft | undefined {
  const sources = new Map([...draft.files].map(([file, text]) => [file, new SourceFile(text)]));
  plan(draft.hosts, sources);
  const edited = withFiles(draft, new Map([...sources].map(([file, source]) => [file, source.edited()])));
  return edited instanceof Error ? undefined : edited;
}

/** A host's settings, as they are or as a change should leave them. */
function meaningOf(host: MergedHost, change?: Change): object {
  const { hermes } = host.spec!;
  const valueOf = (key: Key): unknown => !ignores(host, key) && (change?.takes(host, key) ? change.pin : hermes)[key];
  const pinned = { version: valueOf("version"), commit: valueOf("commit"), branch: valueOf("branch") };
  return { ...host.spec, hermes: { ...hermes, ...pinned } };
}

/** A host that installs from PyPI or an image may inherit a commit, and ignores it. It may not inherit a branch. */
function ignores({ spec }: MergedHost, key: Key): boolean {
  return key === "commit" && spec!.hermes.method !== "installer";
}

function placeOf({ tree }: MergedHost, key: Key): Place | undefined {
  const { node, rest } = descend(tree, ["hermes", key]);
  return rest.length === 0 ? node.place : undefined;
}

function setKeys(keys: Key[], { pin, takes }: Change, hosts: MergedHost[], sources: Sources): void {
  const overrides = new Map<MergedHost, Record<string, string | null>>();
  for (const key of keys) {
    const settings = hosts.map((host) => {
      const place = placeOf(host, key);
      const source = place && sources.get(place.file);
      return { host, source, scalar: source?.scalarAt(place!) };
    });
    const othersRead = new Set(
      settings.filter(({ host }) => !takes(host, key) && !ignores(host, key)).map(({ scalar }) => scalar),
    );
    for (const { host, source, scalar } of settings) {
      if (!takes(host, key) || host.spec!.hermes[key] === pin[key]) continue;
      if (scalar && !othersRead.has(scalar)) source!.replace(scalar, pin[key] ?? null);
      else overrides.set(host, { ...overrides.get(host), [key]: pin[key] ?? null });
    }
  }
  for (const [{ tree }, values] of overrides) sources.get(tree.place.file)!.override(tree.place, values);
}

function setBranch(change: Change, hosts: MergedHost[], sources: Sources): void {
  setKeys(["branch"], change, hosts, sources);
}

/** A new branch goes after its commit, and one that is no longer needed is deleted. */
function addOrRemoveBranch({ pin, takes }: Change, hosts: MergedHost[], sources: Sources): void {
  const done = new Set<string>();
  for (const host of hosts.filter((one) => takes(one, "branch") && one.spec!.hermes.branch !== pin.branch)) {
    const declared = placeOf(host, "branch");
    const place = declared ?? placeOf(host, "commit")!;
    const position = `${place.file}:${place.line}:${place.column}`;
    if (done.has(position)) continue;
    done.add(position);
    const source = sources.get(place.file)!;
    const scalar = declared && source.scalarAt(declared);
    if (!pin.branch) source.remove(place);
    else if (scalar) source.replace(scalar, pin.branch);
    else source.addAfter(place, "branch", pin.branch);
  }
}
