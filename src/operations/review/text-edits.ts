// How the project files of one host differ. A template is compared as it is written, so all who share it change alike.
import { readBytes, readSkills, type LocalFile, type Pinned } from "../../../components/spec/project-files.js";
import { cached } from "../../cache.js";
import { actionOf } from "../../converge/change.js";
import { profileAt } from "../../hermes/profile-folders.js";
import { isMap } from "../../json.js";
import type { Render } from "./differences.js";
import type { Edit } from "./edits.js";
import { redactedDiff } from "./values.js";

interface Use extends Pinned {
  profile?: string;
  /** Only skills have it. */
  names?: string;
}

const isPinned = (value: unknown): value is Pinned => isMap(value) && "source" in value && "sha256" in value;

/** Each use of a project file, by its place in the declaration. */
function usesIn({ target: { content, jobs, suppliedFiles } }: Render): Map<string, Use> {
  const uses = new Map<string, Use>();
  const walk = (value: unknown, place: string, profile?: string): void => {
    if (isPinned(value)) return void uses.set(place, { ...value, profile });
    if (typeof value !== "object" || value === null) return;
    for (const [key, child] of Object.entries(value)) {
      const step = Array.isArray(value) && isPinned(child) ? child.source : key;
      walk(child, `${place}\0${step}`, profile ?? profileAt(key)?.profile);
    }
  };
  walk({ content, jobs, suppliedFiles }, "");
  return uses;
}

function filesOf(use: Use | undefined, root: string): Map<string, LocalFile> {
  if (!use) return new Map();
  return use.names === undefined ? new Map([["", readBytes(root, use.source)]]) : readSkills(root, use.source).files;
}

export class TextComparer {
  private readonly compared = new Map<string, Edit[]>();
  private sources?: Set<string>;

  constructor(
    private readonly base: Render[],
    private readonly baseRoot: string,
  ) {}

  compare(before: Render | undefined, after: Render): Edit[] {
    const had = before ? usesIn(before) : new Map<string, Use>();
    return [...usesIn(after)].flatMap(([place, use]) => {
      const earlier = had.get(place);
      if (earlier?.sha256 === use.sha256) return [];
      // Where a file that was in use finds a new user, only what has changed in the file is news.
      const known = earlier ?? (this.wasInUse(use.source) ? use : undefined);
      const edits = cached(this.compared, `${known?.source}\0${use.source}`, () =>
        this.inFiles(known, use, after.root),
      );
      return edits.map((edit) => ({ ...edit, profile: use.profile }));
    });
  }

  private wasInUse(source: string): boolean {
    this.sources ??= new Set(this.base.flatMap((render) => [...usesIn(render).values()].map((use) => use.source)));
    return this.sources.has(source);
  }

  private inFiles(before: Use | undefined, after: Use, root: string): Edit[] {
    const [was, is] = [filesOf(before, this.baseRoot), filesOf(after, root)];
    return [...new Set([...was.keys(), ...is.keys()])].sort().flatMap((name): Edit[] => {
      const [old, now] = [was.get(name), is.get(name)];
      const key = name ? `${name} in ${after.source}` : after.source;
      const diff = now && old?.sha256 !== now.sha256 ? redactedDiff(old?.bytes ?? "", now.bytes) : undefined;
      const modes = old &&
        now &&
        old.executable !== now.executable && { before: old.executable, after: now.executable };
      return [
        ...(old?.sha256 === now?.sha256 ? [] : [{ key, action: actionOf(now, old), diff }]),
        ...(modes ? [{ key: `${key}: executable`, action: "change" as const, ...modes }] : []),
      ];
    });
  }
}
