// Plans for a host that exists only as a table of files and script outputs. docs/testing.md has an example.
import { expect } from "vitest";
import { parse } from "yaml";
import { declare } from "../../components/declare.js";
import { hostSchema } from "../../components/host-spec.js";
import type { Change } from "../../src/converge/change.js";
import type { Items, Machine, Target } from "../../src/converge/declaration.js";
import type { Kind, Planning } from "../../src/converge/kind.js";
import { layoutOf } from "../../src/converge/layout.js";
import type { Manifest } from "../../src/converge/manifest.js";
import { Observed, type Probe } from "../../src/converge/observe.js";
import { joinPlans, PlanPart, type Plan } from "../../src/converge/plan.js";
import { planKinds, probesOf } from "../../src/converge/planner.js";
import { Secrets } from "../../src/converge/secrets.js";
import { Redactor } from "../../src/secrets/redact.js";

export const linux: Machine = { platform: "linux-x64", user: "agent", home: "/home/agent" };
export const mac: Machine = { platform: "darwin-arm64", user: "agent", home: "/Users/agent" };
export const home = "/home/agent/.hermes";
export const fleet = "/home/agent/.hermes-fleet";

/** A reference to one of a situation's `secrets`. */
export const secret = (name: string) => ({ secret: { pulumi: name } });

type File = { text: string; mode: string };
/** A text, an edit of the text that is there, or `null` for a deletion. */
type FileEdit = string | Partial<File> | ((text: string) => string) | null;
/** By a piece of the script's text: what it prints, or `true` if it just succeeds. Any other script fails. */
type Scripts = Record<string, string | true>;

/** Plain items, or one host's keys in inventory YAML. */
type Declared = Partial<Target> | string;

export interface Situation {
  now?: Declared;
  /** Applied first, to an empty host. It leaves its files and its manifest. */
  was?: Declared;
  /** The manifest's record, for a kind whose work `was` cannot leave in files. */
  applied?: object;
  files?: Record<string, FileEdit>;
  scripts?: Scripts;
  secrets?: Record<string, string>;
  /** The secrets that `was` was applied with, if they were others. */
  oldSecrets?: Record<string, string>;
  machine?: Machine;
  /** The kinds that plan before the one under test. */
  after?: Kind<unknown, unknown>[];
  /** Findings of earlier kinds, given directly. */
  earlier?: Partial<Planning["earlier"]>;
  /** What the kind's vendor said. */
  answer?: unknown;
  context?: Partial<Planning>;
}

/** Like the real one, it answers only what a probe has asked. */
export class MockObserved extends Observed {
  private readonly asked = new Set<string>();

  constructor(
    private readonly disk: Map<string, File>,
    private readonly scripts: Scripts,
  ) {
    super();
  }

  ask(probes: Probe[]): this {
    for (const probe of probes) this.asked.add("file" in probe ? probe.file : probe.script);
    return this;
  }

  override fileOrProblem(path: string) {
    const file = this.disk.get(this.wasAsked(path));
    return file && { bytes: Buffer.from(file.text), mode: file.mode };
  }

  override output(script: string): string {
    const reply = this.reply(script);
    return typeof reply === "string" ? reply : "";
  }

  override succeeded(script: string): boolean {
    return this.reply(script) !== undefined;
  }

  unusedScripts(): string[] {
    return Object.keys(this.scripts).filter((piece) => ![...this.asked].some((script) => script.includes(piece)));
  }

  private reply(script: string) {
    this.wasAsked(script);
    return Object.entries(this.scripts).find(([piece]) => script.includes(piece))?.[1];
  }

  private wasAsked(question: string): string {
    if (!this.asked.has(question)) throw new Error(`the host was never asked: ${question}`);
    return question;
  }
}

function targetOf(declared: Declared = {}, machine: Machine): Target {
  const base = { ssh: "agent@box", platform: machine.platform, hermes: { version: "0.19.0", method: "pypi" } };
  const items = typeof declared === "string" ? declare(hostSchema.parse({ ...base, ...parse(declared) })) : declared;
  return { name: "box", scope: "hermes", machine, login: { ssh: base.ssh }, ...items };
}

export function manifestOf(applied: object, claims: string[] = []): Manifest {
  const owner = { token: "token", name: "box", stack: "prod" };
  return { format: 1, scope: "hermes", owner, generation: 1, salt: "salt", claims, applied };
}

async function run(kinds: Kind<unknown, unknown>[], situation: Situation, disk: Map<string, File>) {
  const { machine = linux, applied, scripts = {}, context } = situation;
  const target = targetOf(situation.now, machine);
  const declared: Items = context?.leaving ? {} : target;
  const site = { machine, layout: layoutOf(machine) };
  const observed = new MockObserved(disk, scripts).ask(probesOf(kinds, declared, applied ?? {}, site));
  const root = context?.root ?? "/project";
  const secrets = await Secrets.resolve(declared, { root, pulumiSecrets: situation.secrets });
  const redactor = new Redactor();
  for (const value of secrets.values()) redactor.add(value);
  const planning = {
    ...{ ...site, target, root, observed, secrets, redactor, salt: "salt", holds: [], leaving: false },
    manifests: { own: applied && manifestOf(applied), damaged: false, others: [] },
    lookFurther: async (probes: Probe[]) => observed.ask(probes),
    ...context,
  };
  const answers = new Map([[kinds.at(-1)!.section, situation.answer]]);
  return { ...(await planKinds(kinds, declared, planning, answers)), observed };
}

/** Returns the kind's own part of the plan. */
export async function planFor(kind: Kind<unknown, unknown>, situation: Situation): Promise<Plan> {
  const { was, after = [], earlier = {}, files = {}, oldSecrets = situation.secrets } = situation;
  const disk = new Map<string, File>();
  let { applied } = situation;
  if (was !== undefined) {
    const context = { root: situation.context?.root ?? "/project" };
    const first = await run([...after, kind], { ...situation, now: was, secrets: oldSecrets, context }, disk);
    for (const { path, content, mode = "600" } of first.plan.writes) {
      if (content !== undefined) disk.set(path, { text: content.toString(), mode });
    }
    applied = first.applied;
  }
  for (const [path, edit] of Object.entries(files)) {
    const { text = "", mode = "600" } = disk.get(path) ?? {};
    if (edit === null) disk.delete(path);
    else if (typeof edit === "object") disk.set(path, { text, mode, ...edit });
    else disk.set(path, { text: typeof edit === "string" ? edit : edit(text), mode });
  }

  let part = new PlanPart();
  const given: Kind = { section: "files", plan: (_now, _was, { plan }) => void Object.assign(plan, earlier) };
  const watched: typeof kind = {
    ...kind,
    plan(now, last, planning, answer) {
      part = planning.plan;
      return kind.plan?.(now, last, planning, answer);
    },
  };
  const { observed } = await run([given, ...after, watched], { ...situation, applied }, disk);
  expect(observed.unusedScripts(), "scripts that match no probe").toEqual([]);
  return joinPlans(part);
}

/** A plan in words, with `~` for the home. Steps are listed under their phase, and empty lists are left out. */
export type Outcome = Partial<
  Record<
    "changes" | "postponed" | "notes" | "refusals" | "writes" | "moves" | "transitions" | keyof Plan["steps"],
    unknown[]
  >
>;

const shorten = (text: string): string => text.replace(/\/(home|Users)\/agent/g, "~");

export function outcomeOf(plan: Plan): Outcome {
  const describe = ({ action, item, key, cause }: Change) => `${action} ${item}${key ? `: ${key}` : ""} (${cause})`;
  const lists = {
    changes: plan.changes.map(describe),
    postponed: plan.postponed.map(describe),
    notes: plan.notes,
    refusals: plan.refusals.map(({ message }) => message),
    writes: plan.writes.map(({ path, content, link, keepCopy }) => {
      const what = link ? `link ${path} to ${link}` : content === undefined ? `delete ${path}` : path;
      return keepCopy ? `${what}, keeping a copy` : what;
    }),
    moves: plan.moves.map(({ from, to }) => `${from} to ${to}`),
    transitions: plan.transitions.map(({ action, name }) => `${action} ${name}`),
    ...Object.fromEntries(Object.entries(plan.steps).map(([phase, steps]) => [phase, steps.map(({ doing }) => doing)])),
  };
  return Object.fromEntries(
    Object.entries(lists).flatMap(([name, list]) => (list.length > 0 ? [[name, list.map(shorten)]] : [])),
  );
}

export interface Row extends Situation {
  when: string;
  /** The whole outcome: `{}` is a plan that does nothing. A piece of a note's or refusal's text is enough. */
  then: Outcome;
  /** The paths whose watchers restart. */
  changedPaths?: string[];
  /** For what an outcome does not show. */
  also?: (plan: Plan) => void;
  /** The code is known to get this row wrong. */
  fails?: true;
}

export interface Table {
  name: string;
  kind: Kind<unknown, unknown>;
  rows: Row[];
}

/** `common` is what each row starts from. */
export function table(name: string, kind: Table["kind"], common: Situation, rows: Row[]): Table {
  return { name, kind, rows: rows.map((row) => ({ ...common, ...row })) };
}

export async function checkRow(kind: Table["kind"], row: Row): Promise<void> {
  const plan = await planFor(kind, row);
  const { notes, refusals } = row.then;
  const containing = (pieces?: unknown[]) => pieces?.map((piece) => expect.stringContaining(piece as string));
  expect(outcomeOf(plan)).toEqual({ ...row.then, notes: containing(notes), refusals: containing(refusals) });
  if (row.changedPaths) expect([...new Set(plan.changedPaths.map(shorten))]).toEqual(row.changedPaths);
  row.also?.(plan);
}
