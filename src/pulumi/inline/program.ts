// The stock program and its provider, in this process. The engine is started only if the state or a host must change.
import type { LimitFunction } from "p-limit";
import { canonical } from "../../hash.js";
import { hostAt } from "../engine/pulumi.js";
import { reportRemoval, type EngineRun } from "../engine/run.js";
import type { Deployment, Resource } from "../engine/state.js";
import { inTurns, pendingProblem, waveProblem, type HostOutcome, type Member } from "../members.js";
import { decodeInputs, decodeOutputs, encodeInputs, sameInputs, type Properties } from "../provider/codec.js";
import type { Inputs } from "../provider/inputs.js";
import type { FleetProvider, Reading } from "../provider/provider.js";
import type { ReadAhead } from "../provider/service.js";
import type { Register } from "./language-host.js";

export interface Surroundings {
  provider: FleetProvider;
  /** Shared by all stacks, so that `--parallel` holds for the whole command. */
  limit: LimitFunction;
  /** After Ctrl-C, no further host is begun. */
  signal: AbortSignal;
  /** Called once this stack's canaries have passed. The other hosts wait for it, and go on only if it is true. */
  afterCanaries?: () => Promise<boolean>;
}

interface Declared extends Member {
  /** The resource's inputs, as the engine has them. */
  properties: Properties;
}

type Stored = Resource & { id: string; outputs: Properties };

/** The other stack reports why. */
const heldBack = "A canary of another stack has not passed.";

const keyOf = (urn: string, outputs: Properties): string => canonical([urn, outputs]);

/** One pass over one stack. Like `runEngine`, its methods return what went wrong. */
export class InlineProgram {
  private readonly members: Declared[];
  /** The state's hosts by name, without those that the pass leaves out. */
  private readonly stored = new Map<string, Stored>();
  private readonly undeclared: Stored[];
  /** By `keyOf`, so that a state which another run has changed since is read again. */
  private readonly readings = new Map<string, Promise<Reading>>();

  constructor(
    private readonly run: EngineRun,
    members: Member[],
    { resources = [] }: Deployment,
    private readonly around: Surroundings,
  ) {
    this.members = members.map((member) => {
      const { host, declared, canary } = member;
      return { ...member, properties: encodeInputs({ host, declared, mayWait: !canary }, false) };
    });
    for (const resource of resources) {
      const name = hostAt(resource.urn);
      if (name !== undefined && (run.only?.includes(name) ?? true)) this.stored.set(name, resource as Stored);
    }
    const names = new Set(members.map(({ host }) => host.name));
    this.undeclared = [...this.stored].flatMap(([name, resource]) => (names.has(name) ? [] : resource));
  }

  async preview(): Promise<undefined> {
    const { provider } = this.around;
    for (const { id, outputs } of this.stored.values()) provider.remember(id, decodeOutputs(outputs));
    await this.each(this.members, (member) => provider.plan(inputsOf(member)));
    for (const { urn } of this.undeclared) reportRemoval(this.run, urn);
  }

  /** `beforeEngine` is called if the engine is to run. */
  async up(beforeEngine: () => Promise<void>, isLocked: boolean): Promise<string[] | undefined> {
    const { provider, signal } = this.around;
    const hasWork = isLocked || (await this.hasWork());
    if (signal.aborted) return undefined;
    if (hasWork) {
      const [{ runInline }] = await Promise.all([import("./language-host.js"), beforeEngine()]);
      const readAhead: ReadAhead = (urn, outputs) => this.readings.get(keyOf(urn, outputs));
      const said = await runInline(this.run, provider, readAhead, (register) => this.rollOut(register));
      return said?.[0] === heldBack ? undefined : said;
    }
    const problem = await this.rollOut((name) => {
      provider.reportSame(this.stored.get(name)!.urn, name);
      return Promise.resolve({});
    });
    return problem === undefined || problem === heldBack ? undefined : [problem];
  }

  /** Whether the engine would change anything. It answers as soon as it knows, while the other hosts are read. */
  private hasWork(): Promise<boolean> {
    const verdicts = this.members.map((member) => this.isSettled(member));
    return new Promise((resolve, reject) => {
      if (this.undeclared.length > 0) resolve(true);
      for (const verdict of verdicts) verdict.then((settled) => settled || resolve(true), reject);
      Promise.all(verdicts).then((all) => resolve(all.includes(false)), reject);
    });
  }

  /** Whether the engine would leave the host and its state as they are. */
  private async isSettled(member: Declared): Promise<boolean> {
    const { provider, limit, signal } = this.around;
    const stored = this.stored.get(member.host.name);
    if (!stored) return false;
    const { id, urn, inputs = {}, outputs } = stored;
    const isDeclared = canonical(inputs) === canonical(member.properties);
    const state = decodeOutputs(outputs);
    // An update reads the host for itself. A refresh would add only the location, which old states lack.
    if (!isDeclared && !sameInputs(state.inputs, member.properties) && state.location) {
      this.readings.set(keyOf(urn, outputs), Promise.resolve({ inputs, outputs }));
      void this.each([member], () => provider.connect(inputsOf(member))).catch(() => undefined);
      return false;
    }
    const reading = limit(() => (signal.aborted ? { inputs, outputs } : provider.read(id, urn, outputs)));
    this.readings.set(keyOf(urn, outputs), reading);
    return canonical(await reading) === canonical({ inputs, outputs }) && isDeclared && provider.isClean(urn);
  }

  private async rollOut(register: Register): Promise<string | undefined> {
    const { provider, signal, afterCanaries } = this.around;
    const outcomes: [string, HostOutcome][] = [];
    const outcomeOf = async (member: Declared): Promise<HostOutcome> => {
      const { name } = member.host;
      const [outcome = { failed: true as const }] = await this.each([member], () => register(name, member.properties));
      outcomes.push([name, outcome]);
      return outcome;
    };
    const serves = async (canary: Declared): Promise<boolean> => !(await provider.checkCanary(inputsOf(canary)));
    for (const [turn, wave] of inTurns(this.members).entries()) {
      const problem = await waveProblem(wave, outcomeOf, serves);
      // Any ending but a failure would have the engine delete the hosts that were not reached.
      if (problem) return signal.aborted ? "The rollout was interrupted." : problem;
      if (turn === 0 && afterCanaries && !(await afterCanaries())) return heldBack;
    }
    return pendingProblem(outcomes);
  }

  private each<Result>(
    members: Declared[],
    work: (member: Declared) => Promise<Result>,
  ): Promise<(Result | undefined)[]> {
    const { limit, signal } = this.around;
    return limit.map(members, (member) => (signal.aborted ? undefined : work(member)));
  }
}

/** Through the engine's form, so that the provider gets just what it would get from the engine. */
function inputsOf({ properties }: Declared): Inputs {
  return decodeInputs(properties).inputs;
}
