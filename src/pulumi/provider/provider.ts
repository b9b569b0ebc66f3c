import { randomUUID } from "node:crypto";
import pLimit, { type LimitFunction } from "p-limit";
import { cached } from "../../cache.js";
import { Host, Secrets, type Change, type Controller } from "../../converge/index.js";
import { messageOf, UnreachableError } from "../../errors.js";
import { releasedTo, resultOf, type FleetEvent, type HostResult } from "../../events.js";
import { canonical } from "../../hash.js";
import { clashByValue } from "../../inventory/single-owner.js";
import { apply, type Outcome, type Request } from "../../operations/apply.js";
import { effectsToApprove, requireApprovedRemoval } from "../../operations/approval/of-run.js";
import { isRecorded } from "../../operations/convergence.js";
import { prepareAccount } from "../../operations/create-account.js";
import { awayText, heldText, resultOfError, statusOfError } from "../../operations/host-status.js";
import { isAt, locate } from "../../operations/ownership/locate.js";
import { release, requireRemovable, successorOf } from "../../operations/ownership/removal.js";
import { movedAway } from "../../operations/ownership/rules.js";
import { examine, preview } from "../../operations/preview.js";
import { usesIn, without } from "../../operations/secrets/uses.js";
import { canaryFault } from "../../operations/status/status.js";
import { SecretResolver } from "../../secrets/resolve.js";
import { answer } from "../installer/check.js";
import {
  decodeArguments,
  decodeHost,
  decodeInputs,
  decodeOutputs,
  encodeInputs,
  encodeOutputs,
  sameInputs,
  withoutUndefined,
  type Properties,
  type State,
} from "./codec.js";
import {
  canaryFunction,
  installerFunction,
  planFunction,
  targetFrom,
  type HostInput,
  type Inputs,
  type SecretsQuestion,
} from "./inputs.js";
import { withLiterals } from "./literals.js";
import { observedInputs } from "./observed-inputs.js";
import { Owners, stackIn } from "./owners.js";
import { profilesLeft, withFormers } from "./previous-inputs.js";

/** What one run of the engine gives its provider. */
export interface Context extends Pick<Controller, "root" | "connect" | "overrides"> {
  /** Nobody has seen a preview. */
  isUnattended: boolean;
  emit: (event: FleetEvent) => void;
}

/** A resource as a refresh leaves it. */
export interface Reading {
  inputs: Properties;
  outputs: Properties;
}

/** A thin shell over `converge`. Every resource type of the package is one scope on one host. */
export class FleetProvider {
  /** Scopes on one host share its lock, so they take turns. */
  private readonly queues = new Map<string, LimitFunction>();
  /** URNs that this run read and found clean. */
  private readonly clean = new Map<string, string[]>();
  /** The inputs as each host that differs really has them, by URN. */
  private readonly drifted = new Map<string, Inputs>();
  /** URNs that the program has declared. Before that, a diff is only part of the refresh. */
  private readonly checked = new Set<string>();
  /** Tokens that this run took a host over from. Their resources have nothing left to delete. */
  private readonly superseded = new Set<string>();
  /** URNs that this run has yet to apply. A delete for one ends a replacement that may be on the same machine. */
  private readonly unfinished = new Set<string>();
  private readonly owners: Owners;
  private readonly root: string;
  private readonly emit: Context["emit"];

  constructor(private readonly context: Context) {
    ({ root: this.root, emit: this.emit } = context);
    this.owners = new Owners(this.root);
  }

  async invoke(token: string, properties: Properties): Promise<Properties> {
    if (token === planFunction) return withoutUndefined(await this.plan(decodeArguments(properties)));
    if (token === canaryFunction)
      return withoutUndefined({ problem: await this.checkCanary(decodeArguments(properties)) });
    if (token === installerFunction) {
      const subject = decodeArguments<Parameters<typeof answer>[0]>(properties);
      const reply = await this.owners.requireKnownAccount(subject, this.controllerFor(subject)).then(
        () => answer(subject, this.controllerFor(subject), this.emit),
        (error: unknown) => ({ problem: messageOf(error) }),
      );
      return withoutUndefined(reply);
    }
    const { references, claims = [], stack, secrets } = decodeArguments<SecretsQuestion>(properties);
    const problem =
      (await Secrets.resolve(references, { root: this.root })).missing() ??
      (await clashByValue(claims, new SecretResolver(this.root, secrets), stack));
    return withoutUndefined({ problem: problem?.message });
  }

  /** Reports what an apply would do. */
  async plan(given: Inputs): Promise<HostResult> {
    const inputs = await withLiterals(given, this.root);
    const result = await this.owners.requireKnownAccount(inputs, this.controllerFor(inputs)).then(
      () =>
        preview(targetFrom(inputs), this.controllerFor(inputs), (found) =>
          this.emit({ type: "planned", effects: effectsToApprove(found) }),
        ),
      (error: unknown) => resultOfError(inputs.host, error),
    );
    if (!result.problem) result.notes.push(...this.owners.notesOn(inputs.host));
    return this.report(result);
  }

  /** Reports and returns why a canary has not passed, if it has not. */
  async checkCanary(given: Inputs): Promise<string | undefined> {
    const inputs = await withLiterals(given, this.root);
    const fault = await canaryFault(targetFrom(inputs), this.controllerFor(inputs));
    return fault && this.report(fault).problem;
  }

  /** Learns what the state knows of a resource, as a read or a diff does. */
  remember(id: string, state: State): void {
    this.owners.remember(id, state);
  }

  /** Whether this run has read the resource, and found nothing to apply. */
  isClean(urn: string): boolean {
    return this.clean.has(urn);
  }

  reportSame(urn: string, host: string): void {
    this.emit({ type: "same", host, notes: this.clean.get(urn) });
  }

  /** Never throws: one failed read would abort the run for every host. */
  async read(id: string, urn: string, properties: Properties): Promise<Reading> {
    const state = { ...decodeOutputs(properties), pending: undefined as string | undefined };
    const { inputs, sealed } = state;
    let changes: readonly Change[] = [];
    this.owners.remember(id, state);
    try {
      const whole = await withLiterals(inputs, this.root);
      const [inspection, host] = await examine(targetFrom(whole), this.controllerFor(whole));
      changes = inspection.plan.changes;
      state.seenAt = seenNow(inputs);
      if (inspection.manifests.own?.owner.token === id) state.location ??= (await locate(host)).location;
      const owner = await this.owners.ownerOf(id, urn, inputs.host);
      if (changes.length === 0 && !isRecorded(inspection, owner)) changes = [outdatedManifest];
      state.pending = inspection.held ? heldText(inspection.held) : inspection.plan.refusals[0]?.message;
      // An apply will not run, and must still name the drift that it leaves to a person.
      const { postponed, notes } = inspection.plan;
      if (changes.length === 0 && !state.pending) this.clean.set(urn, postponed.length > 0 ? [...notes] : []);
    } catch (error) {
      state.pending = statusOfError(inputs.host, error, "failed").problem ?? awayText(state.seenAt);
    }
    const observed = observedInputs(inputs, changes);
    if (changes.length > 0) this.drifted.set(urn, observed);
    return { outputs: encodeOutputs(state, properties), inputs: encodeInputs({ ...observed }, sealed) };
  }

  /** Returns why the resource's `host` is refused, if it is. */
  async check(urn: string, news: Properties): Promise<string | undefined> {
    this.checked.add(urn);
    const host = decodeHost(news);
    const other = host && (await this.owners.declare(urn, host));
    return (
      other &&
      `${other} already declares ${host.scope} for this account, and each would remove the other's items. Keep one of them, or give this one another name or profile where it takes one.`
    );
  }

  /** Undefined leaves the comparison to the engine, which then shows it key by key. */
  diff(id: string, urn: string, olds: Properties, news: Properties): "update" | "replace" | undefined {
    const state = decodeOutputs(olds);
    const { inputs, pending } = state;
    this.owners.remember(id, state);
    // The old scope goes first, since the new one may want its paths and ports.
    if ((decodeHost(news) ?? inputs.host).scope !== inputs.host.scope) return "replace";
    if (this.clean.has(urn) && this.checked.has(urn) && sameInputs(inputs, news))
      this.reportSame(urn, inputs.host.name);
    // The program now declares what the host already has. The engine sees no difference, but the state is behind.
    const found = this.checked.has(urn) && this.drifted.get(urn);
    return pending || (found && sameInputs(found, news)) ? "update" : undefined;
  }

  async create(urn: string, properties: Properties): Promise<{ id: string; outputs: Properties }> {
    const [id, state] = [randomUUID(), decodeInputs(properties)];
    this.owners.creating(state.inputs.host);
    return { id, outputs: await this.converge(id, urn, { ...state, untouched: true }) };
  }

  async update(id: string, urn: string, olds: Properties, news: Properties): Promise<Properties> {
    const old = decodeOutputs(olds);
    const { inputs: before, untouched, seenAt, unwithdrawn = [], formers } = old;
    this.owners.remember(id, old);
    const state: State = { ...decodeInputs(news), untouched, seenAt, location: await this.owners.locationOf(old) };
    state.formerProfiles = profilesLeft(old, state.inputs);
    if (!untouched) Object.assign(state, withFormers({ inputs: before, formers }, state.inputs));
    const dropped = untouched
      ? []
      : without([...usesIn(before.declared), ...unwithdrawn], usesIn(state.inputs.declared));
    return this.converge(id, urn, { ...state, unwithdrawn: dropped.length > 0 ? dropped : undefined });
  }

  async delete(id: string, urn: string, properties: Properties): Promise<void> {
    const state = decodeOutputs(properties);
    const { inputs, formers } = state;
    const { name } = inputs.host;
    if (this.superseded.has(id) || this.unfinished.has(urn)) return;
    try {
      const location = await this.owners.locationOf(state);
      const successor = await successorOf(inputs.host, stackIn(urn), this.root);
      if (successor && location) await release(inputs.host, { id, location }, successor, this.controllerFor(inputs));
      if (successor || !location) {
        this.report(successor ? releasedTo(successor, name) : resultOf(name, "released"));
        return;
      }
      if (this.context.isUnattended) await requireRemovable(inputs.host, this.root);
      requireApprovedRemoval(stackIn(urn), urn.slice(urn.lastIndexOf("::") + 2));
      const host = await this.connect(inputs);
      if (!(await isAt(host, location, id))) throw movedAway(inputs.host, location);
      const owner = await this.owners.ownerOf(id, urn, inputs.host);
      const outcome = await this.applyInTurn(host, { owner, leaving: true, formers });
      this.report(resultOf(name, outcome.changes.length > 0 ? "removed" : "released", outcome));
    } catch (error) {
      if (!(error instanceof UnreachableError)) throw this.fail(inputs.host, error);
      const next = `apply again when it is back. If it is gone for good, run \`hermes-fleet forget ${name}\`.`;
      throw this.fail(inputs.host, new UnreachableError(`it still holds our secrets. ${error.problem}`, next));
    }
  }

  private async converge(id: string, urn: string, state: State): Promise<Properties> {
    const { inputs, formers } = state;
    const { name } = inputs.host;
    let host: Host | undefined;
    this.unfinished.add(urn);
    try {
      await this.owners.requireKnownAccount(inputs, this.controllerFor(inputs));
      const whole = await withLiterals(inputs, this.root, true);
      const prepared = await prepareAccount(targetFrom(whole), this.controllerFor(whole));
      host = await this.connect(whole, id);
      const owner = await this.owners.ownerOf(id, urn, inputs.host);
      const { formerOwner, ...outcome } = await this.applyInTurn(host, { owner, formers });
      const seenAt = seenNow(inputs);
      if (outcome.held) {
        const { problem } = this.report(resultOf(name, "held", { problem: heldText(outcome.held) }));
        return encodeOutputs({ ...state, seenAt, pending: problem });
      }
      outcome.changes.unshift(...prepared);
      outcome.notes.push(...this.owners.notesOn(inputs.host));
      if (formerOwner) this.superseded.add(formerOwner.token);
      const { location } = await locate(host);
      this.unfinished.delete(urn);
      this.report(resultOf(name, outcome.changes.length > 0 ? "changed" : "unchanged", outcome));
      const settled = { untouched: undefined, unwithdrawn: undefined, formers: undefined };
      return encodeOutputs({ ...state, ...settled, seenAt, location });
    } catch (error) {
      // Thrown without an ID, a failure leaves the state as it was, and the next run tries again.
      const result = resultOfError(inputs.host, error);
      const isAway = result.status === "away";
      if (!(inputs.mayWait || isAway) || (host && result.status === "failed")) throw this.fail(inputs.host, error);
      const seenAt = host ? seenNow(inputs) : state.seenAt;
      const { problem } = this.report(isAway ? { ...result, problem: awayText(seenAt) } : result);
      return encodeOutputs({ ...state, seenAt, pending: problem, untouched: host ? undefined : state.untouched });
    }
  }

  connect(inputs: Inputs, id?: string): Promise<Host> {
    return Host.connect(targetFrom(inputs), this.controllerFor(inputs, id));
  }

  private applyInTurn(host: Host, request: Request): Promise<Outcome> {
    const account = canonical([host.target.login.ssh, host.machine.user]);
    const queue = cached(this.queues, account, () => pLimit(1));
    return queue(() => apply(host, request));
  }

  private controllerFor({ host, secrets }: Inputs, id?: string): Controller {
    const progress = (doing: string): void => this.emit({ type: "progress", host: host.name, doing });
    return {
      root: this.root,
      connect: this.context.connect,
      pulumiSecrets: secrets,
      overrides: this.context.overrides,
      checkOwner: this.owners.ownerCheckFor(host, id),
      progress,
    };
  }

  private report(result: HostResult): HostResult {
    this.emit({ type: "result", ...result });
    return result;
  }

  private fail(host: HostInput, error: unknown): Error {
    return new Error(`${host.name}: ${this.report(resultOfError(host, error, true)).problem}`);
  }
}

const outdatedManifest: Change = {
  kind: "manifest",
  item: "manifest",
  action: "change",
  cause: "pending",
  observed: "out of date",
};

/** Only a host that may be away gets a time. For the others, it would make every refresh a change. */
function seenNow({ host }: Inputs): string | undefined {
  return host.login.mayBeAway && new Date().toISOString().replace(/\.\d+/, "");
}
