// How two renders of one host differ. A section of the declaration that is not named here is compared value by value.
import { describeRelease } from "../../../components/hermes/host/installed.js";
import { filesOf, seedsOf } from "../../../components/profiles/host/content.js";
import { seedHolding } from "../../../components/profiles/host/seeds.js";
import { isWithin } from "../../../components/spec/fields.js";
import { cached } from "../../cache.js";
import { actionOf, type Change } from "../../converge/change.js";
import type { Declaration, Release, Target } from "../../converge/declaration.js";
import { namesIn } from "../../converge/kind.js";
import { joinKey } from "../../formats/key-path.js";
import { canonical } from "../../hash.js";
import { isMap, type Json } from "../../json.js";
import { renderedFiles } from "./rendered-files.js";
import { leavesOf, redactedDiff, shown } from "./values.js";

/** Paths in the account's home start with `~/`, so that hosts with different accounts are seen to change alike. */
export interface Difference extends Pick<Change, "kind" | "item" | "key" | "action" | "diff"> {
  before?: Json;
  after?: Json;
  /** A file that the operator declared, and not one of ours. */
  isSupplied?: true;
}

export interface Render {
  target: Target;
  /** The project's folder, which has its personas and skills. */
  root: string;
  /** What the inventory says of the host that reaches no declaration. */
  placement: object;
}

export interface Differences {
  differences: Difference[];
  /** The files whose content changes, by absolute path, each once. */
  paths: string[];
}

/** Each with the kind that its changes have. */
const sectionsOfFiles: Record<string, string> = {
  files: "file",
  suppliedFiles: "file",
  installers: "installer",
  content: "skill",
  jobs: "job",
  plugins: "plugin",
};
const sectionsApart = [
  "name",
  "login",
  "scope",
  "machine",
  "keys",
  "release",
  "services",
  // These follow from the release and the services.
  "schedulers",
  "hermesEnvironment",
  // These follow from the keys and the profiles.
  "managedScope",
  "survey",
  ...Object.keys(sectionsOfFiles),
];

/** Compares pairs of renders. Many hosts change alike, so it remembers what was costly. */
export class Comparer {
  private readonly files = new Map<string, Difference[]>();

  compare(before: Render, after: Render): Differences {
    const [was, is] = [before.target, after.target];
    const inKeys = namesIn(was.keys, is.keys).flatMap((path) =>
      values({ kind: "keys", item: path }, was.keys?.[path], is.keys?.[path]),
    );
    const files = Object.keys(sectionsOfFiles).flatMap((section) => this.inFiles(section, before, after));
    const others = namesIn(was, is).filter((section) => !sectionsApart.includes(section));
    const all = [
      ...leaves({ kind: "host", item: "host" }, identityOf(before), identityOf(after)),
      ...inRelease(was.release, is.release),
      ...inKeys,
      ...files,
      ...inServices(was, is),
      ...others.flatMap((name) => leaves({ kind: name, item: name }, sectionOf(was, name), sectionOf(is, name))),
    ];
    const short = (text: string): string => text.replaceAll(`${is.machine.home}/`, "~/");
    return {
      differences: all.map((one) => ({
        ...one,
        item: short(one.item),
        key: one.key && short(one.key),
        diff: one.diff && short(one.diff),
      })),
      paths: [...new Set([...inKeys, ...files.filter(({ key }) => !key)].map(({ item }) => item))],
    };
  }

  private inFiles(section: string, before: Render, after: Render): Difference[] {
    const [was, is] = [before, after].map(({ target }) => JSON.stringify(sectionOf(target, section)));
    return was === is ? [] : cached(this.files, `${section} ${was} ${is}`, () => inFiles(section, before, after));
  }
}

type Label = Pick<Difference, "kind" | "item">;

function sectionOf(declaration: Declaration, name: string): unknown {
  return declaration[name as keyof Declaration];
}

function identityOf({ target: { name, login, machine }, placement }: Render): object {
  return { name, ...login, ...machine, ...placement };
}

function inFiles(section: string, before: Render, after: Render): Difference[] {
  const render = ({ target, root }: Render): Map<string, string | Buffer> =>
    renderedFiles({ scope: target.scope, machine: target.machine, [section]: sectionOf(target, section) }, root);
  const [was, is] = [render(before), render(after)];
  const [ran, runs] = [before, after].map((side) => (section === "content" ? executablesOf(side) : []));
  const isLeft = section === "content" ? leftAsSeeds(before, after, was, is) : () => false;
  return [...new Set([...was.keys(), ...is.keys()])].sort().flatMap((path) => {
    if (isLeft(path)) return [];
    const label = {
      kind: section === "content" ? kindOfContent(path) : sectionsOfFiles[section]!,
      item: path,
      ...(section === "suppliedFiles" && { isSupplied: true as const }),
    };
    const modes =
      section === "suppliedFiles"
        ? [before, after].map(({ target }) => ({ mode: target.suppliedFiles?.[path]?.mode }))
        : [ran, runs].map((paths) => ({ executable: paths!.includes(path) }));
    return [
      ...texts(label, was.get(path), is.get(path)),
      ...(was.has(path) && is.has(path) ? values(label, modes[0], modes[1]) : []),
    ];
  });
}

/** Tells the paths that are the agent's by now: a seed that is gone, or whose persona or skill was there before. */
function leftAsSeeds(
  before: Render,
  after: Render,
  was: Map<string, unknown>,
  is: Map<string, unknown>,
): (path: string) => boolean {
  const [had, has] = [before, after].map(({ target, root }) =>
    Object.entries(target.content ?? {}).flatMap(([folder, content]) => {
      const seeds = seedsOf(content, root);
      return seeds.map((name) => `${folder}/${seedHolding(name, seeds)}`);
    }),
  );
  const isAmong = (paths: Iterable<string>, whole: string): boolean => [...paths].some((path) => isWithin(path, whole));
  const left = new Set([
    ...has!.filter((one) => isAmong(was.keys(), one)),
    ...had!.filter((one) => !isAmong(is.keys(), one)),
  ]);
  return (path) => [...left].some((whole) => isWithin(path, whole));
}

function kindOfContent(path: string): string {
  if (path.includes("/scripts/hermes-fleet/")) return "script";
  return path.includes("/skills/") ? "skill" : "persona";
}

function executablesOf({ target, root }: Render): string[] {
  return Object.entries(target.content ?? {}).flatMap(([folder, content]) =>
    [...(filesOf(content, root) ?? [])].flatMap(([name, file]) => (file.executable ? `${folder}/${name}` : [])),
  );
}

function inRelease(before: Release | undefined, after: Release | undefined): Difference[] {
  const omitted = { method: undefined, commit: undefined, image: undefined, modules: undefined };
  const described = (release?: Release): object | undefined =>
    release && { ...release, version: describeRelease(release), ...omitted };
  return leaves({ kind: "release", item: "hermes" }, described(before), described(after));
}

function inServices({ services: before = {} }: Target, { services: after = {} }: Target): Difference[] {
  return namesIn(before, after).flatMap((name) => {
    const label = { kind: "service", item: name };
    const [was, is] = [before[name], after[name]];
    if (!was || !is) return [{ ...label, action: actionOf(is, was) }];
    return [
      ...texts(label, was.definition, is.definition),
      ...leaves(label, { domain: was.manager, ...was.gateway }, { domain: is.manager, ...is.gateway }),
    ];
  });
}

function leaves(label: Label, before: unknown, after: unknown): Difference[] {
  if (JSON.stringify(before) === JSON.stringify(after)) return [];
  const flat = (value: unknown): Record<string, unknown> =>
    Object.fromEntries(
      leavesOf(value).flatMap(([path, leaf]) =>
        path.length > 0 && isMap(leaf) && Object.keys(leaf).length === 0 ? [] : [[joinKey(path), leaf]],
      ),
    );
  return values(label, flat(before), flat(after));
}

function values(label: Label, before: Record<string, unknown> = {}, after: Record<string, unknown> = {}): Difference[] {
  return namesIn(before, after).flatMap((key) => {
    const [was, is] = [before, after].map((side) => (Object.hasOwn(side, key) ? side[key] : undefined));
    if (was === is || canonical(was) === canonical(is)) return [];
    return { ...label, key, action: actionOf(is, was), before: shown(key, was), after: shown(key, is) };
  });
}

function texts(label: Label, before?: string | Buffer, after?: string | Buffer): Difference[] {
  const isSame =
    before === after || (before !== undefined && after !== undefined && Buffer.from(before).equals(Buffer.from(after)));
  if (isSame) return [];
  const diff = after === undefined ? undefined : redactedDiff(before ?? "", after);
  return [{ ...label, action: actionOf(after, before), diff }];
}
