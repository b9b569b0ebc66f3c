import { randomUUID } from "node:crypto";
import type { provider as sdk } from "@pulumi/pulumi";
import pLimit, { type LimitFunction } from "p-limit";
import { apply, isRecorded, type Outcome, type Request } from "../converge/apply.js";
import { prepareAccount } from "../converge/bare/account.js";
import { Host, type Controller } from "../converge/host.js";
import type { Manifest, Owner } from "../converge/manifest.js";
import type { Change } from "../converge/plan.js";
import { examine, failureOf, preview } from "../converge/preview.js";
import { canaryFault } from "../converge/rollout/canary.js";
import { Secrets } from "../converge/secrets.js";
import { messageOf, UnreachableError } from "../errors.js";
import { overridesOfRun, resultOf, type FleetEvent, type HostResult } from "../events.js";
import { canonical } from "../hash.js";
import { answer } from "../installer/survey.js";
import { clashByValue } from "../inventory/single-owner.js";
import { awayText, heldText, isAway } from "../converge/excuses.js";
import { usesIn, without } from "../converge/secret-uses.js";
import { SecretResolver } from "../secrets/resolve.js";
import { ConnectionPool } from "../ssh/pool.js";
import {
  decodeArguments,
  decodeInputs,
  decodeOutputs,
  encodeInputs,
  encodeOutputs,
  sameInputs,
  withoutUndefined,
  type Properties,
  type State,
} from "./codec.js";
import { withFormers } from "./formers.js";
import {
  canaryFunction,
  installerFunction,
  planFunction,
  targetFrom,
  type Inputs,
  type SecretsQuestion,
} from "./inputs.js";
import { observedInputs } from "./observed-inputs.js";
import { heirOf, requireAbandoned } from "./ownership.js";

/** A thin shell over `converge`. Every resource type of the package is one scope on one host. */
export class FleetProvider {
  private readonly pool = new ConnectionPool();
  /** Scopes on one host share its lock, so they take turns. */
  private readonly queues = new Map<string, LimitFunction>();
  /** URNs that this run read and found clean. */
  private readonly clean = new Set<string>();
  /** URNs that the program has declared. Before that, a diff is only part of the refresh. */
  private readonly checked = new Set<string>();
  /** Tokens that this run took a host over from. Their resources have nothing left to delete. */
  private readonly superseded = new Set<string>();
  /** URNs that this run applied, or tried to. A delete for one is the end of a replacement, not a removal. */
  private readonly wanted = new Set<string>();

  constructor(
    private readonly root: string,
    private readonly emit: (event: FleetEvent) => void,
  ) {}

  async invoke(token: string, properties: Properties): Promise<sdk.InvokeResult> {
    if (token === planFunction) {
      const inputs = decodeArguments<Inputs>(properties);
      return { outputs: withoutUndefined(this.report(await preview(targetFrom(inputs), this.controllerFor(inputs)))) };
    }
    if (token === installerFunction) {
      const subject = decodeArguments<Parameters<typeof answer>[0]>(properties);
      return { outputs: withoutUndefined(await answer(subject, this.controllerFor(subject), this.emit)) };
    }
    if (token === canaryFunction) {
      const inputs = decodeArguments<Inputs>(properties);
      const fault = await canaryFault(targetFrom(inputs), this.controllerFor(inputs));
      return { outputs: withoutUndefined({ problem: fault && this.report(fault).problem }) };
    }
    const { references, claims = [], stack, secrets } = decodeArguments<SecretsQuestion>(properties);
    const problem =
      (await Secrets.resolve(references, { root: this.root })).missing() ??
      (await clashByValue(claims, new SecretResolver(this.root, secrets), stack));
    return { outputs: withoutUndefined({ problem: problem?.message }) };
  }

  /** Never throws: one failed read would abort the run for every host. */
  async read(id: string, urn: string, properties: Properties): Promise<sdk.ReadResult> {
    const state = { ...decodeOutputs(properties), pending: undefined as string | undefined };
    const { inputs, sealed } = state;
    let changes: Change[] = [];
    try {
      const [inspection] = await examine(targetFrom(inputs), this.controllerFor(inputs));
      changes = inspection.plan.changes;
      state.seenAt = seenNow(inputs);
      if (changes.length === 0 && !isRecorded(inspection, ownerOf(id, urn, inputs))) changes = [outdatedManifest];
      state.pending = inspection.held ? heldText(inspection.held) : inspection.plan.refusals[0]?.message;
      if (changes.length === 0 && !state.pending) this.clean.add(urn);
    } catch (error) {
      state.pending = isAway(inputs.host, error) ? awayText(state.seenAt) : messageOf(error);
    }
    return {
      id,
      props: encodeOutputs(state, properties),
      inputs: encodeInputs({ ...observedInputs(inputs, changes) }, sealed),
    };
  }

  check(urn: string, _olds: Properties, news: Properties): Promise<sdk.CheckResult> {
    this.checked.add(urn);
    return Promise.resolve({ inputs: news });
  }

  /** Leaves the comparison to the engine, which then shows it key by key. */
  diff(_id: string, urn: string, olds: Properties, news: Properties): Promise<sdk.DiffResult> {
    const { inputs, pending } = decodeOutputs(olds);
    const isSame = this.clean.has(urn) && this.checked.has(urn) && sameInputs(inputs, news);
    if (isSame) this.emit({ type: "same", host: inputs.host.name });
    return Promise.resolve({ changes: pending ? true : undefined });
  }

  async create(urn: string, properties: Properties): Promise<sdk.CreateResult> {
    const id = randomUUID();
    return { id, outs: await this.converge(id, urn, { ...decodeInputs(properties), untouched: true }) };
  }

  async update(id: string, urn: string, olds: Properties, news: Properties): Promise<sdk.UpdateResult> {
    const { inputs: before, untouched, seenAt, unwithdrawn = [], formers } = decodeOutputs(olds);
    const state = { ...decodeInputs(news), untouched, seenAt };
    if (!untouched) Object.assign(state, withFormers({ inputs: before, formers }, state.inputs));
    const dropped = untouched
      ? []
      : without([...usesIn(before.declared), ...unwithdrawn], usesIn(state.inputs.declared));
    return { outs: await this.converge(id, urn, { ...state, unwithdrawn: dropped.length > 0 ? dropped : undefined }) };
  }

  async delete(id: string, urn: string, properties: Properties): Promise<void> {
    const { inputs, untouched, formers } = decodeOutputs(properties);
    const { name } = inputs.host;
    const owner = ownerOf(id, urn, inputs);
    if (this.superseded.has(id) || this.wanted.has(urn)) return;
    try {
      const heir = await heirOf(inputs.host, owner.stack, this.root);
      if (heir || untouched) {
        this.report(
          resultOf(name, "released", { notes: heir ? [`it is now ${heir.name} in stack ${heir.stack}`] : [] }),
        );
        return;
      }
      const outcome = await this.applyInTurn(await this.connect(inputs), { owner, leaving: true, formers });
      this.report(resultOf(name, outcome.changes.length > 0 ? "removed" : "released", outcome));
    } catch (error) {
      if (!(error instanceof UnreachableError)) throw this.fail(name, error);
      const next = `apply again when it is back. If it is gone for good, run \`hermes-fleet forget ${name}\`.`;
      throw this.fail(name, new UnreachableError(`it still holds our secrets. ${error.problem}`, next));
    }
  }

  private async converge(id: string, urn: string, state: State): Promise<Properties> {
    const { inputs, formers } = state;
    const { name } = inputs.host;
    let host: Host | undefined;
    let previous: Manifest | undefined;
    this.wanted.add(urn);
    try {
      const prepared = await prepareAccount(targetFrom(inputs), this.controllerFor(inputs));
      const { controller } = (host = await this.connect(inputs));
      const mayTakeOver = (manifest: Manifest): Promise<void> =>
        requireAbandoned((previous = manifest), inputs.host, controller);
      const outcome = await this.applyInTurn(host, { owner: ownerOf(id, urn, inputs), mayTakeOver, formers });
      const seenAt = seenNow(inputs);
      if (outcome.held) {
        const { problem } = this.report(resultOf(name, "held", { problem: heldText(outcome.held) }));
        return encodeOutputs({ ...state, seenAt, pending: problem });
      }
      outcome.changes.unshift(...prepared);
      if (previous) this.superseded.add(previous.owner.token);
      this.report(resultOf(name, outcome.changes.length > 0 ? "changed" : "unchanged", outcome));
      return encodeOutputs({ ...state, seenAt, untouched: undefined, unwithdrawn: undefined, formers: undefined });
    } catch (error) {
      // Thrown without an ID, a failure leaves the state as it was, and the next run tries again.
      const away = isAway(inputs.host, error);
      if (!(inputs.mayWait || away) || (host && !(error instanceof UnreachableError))) throw this.fail(name, error);
      const seenAt = host ? seenNow(inputs) : state.seenAt;
      const { problem } = this.report(
        away ? resultOf(name, "away", { problem: awayText(seenAt) }) : failureOf(name, error),
      );
      return encodeOutputs({ ...state, seenAt, pending: problem, untouched: host ? undefined : state.untouched });
    }
  }

  private connect(inputs: Inputs): Promise<Host> {
    return Host.connect(targetFrom(inputs), this.controllerFor(inputs));
  }

  private applyInTurn(host: Host, request: Request): Promise<Outcome> {
    const account = canonical([host.target.login.ssh, host.machine.user]);
    const queue = this.queues.get(account) ?? pLimit(1);
    this.queues.set(account, queue);
    return queue(() => apply(host, request));
  }

  private controllerFor({ host, secrets }: Inputs): Controller {
    const progress = (doing: string): void => this.emit({ type: "progress", host: host.name, doing });
    return {
      root: this.root,
      connect: this.pool.connect,
      pulumiSecrets: secrets,
      overrides: overridesOfRun(),
      progress,
    };
  }

  private report(result: HostResult): HostResult {
    this.emit({ type: "result", ...result });
    return result;
  }

  private fail(name: string, error: unknown): Error {
    const failure = new Error(`${name}: ${this.report(failureOf(name, error)).problem}`);
    // The SDK prints a stack along with the message, and the operator has no use for ours.
    failure.stack = "";
    return failure;
  }
}

const outdatedManifest: Change = {
  kind: "manifest",
  item: "manifest",
  action: "change",
  cause: "pending",
  observed: "out of date",
};

/** For other hosts, a time in the state would make every refresh a change. */
function seenNow({ host }: Inputs): string | undefined {
  return host.login.mayBeAway && new Date().toISOString().replace(/\.\d+/, "");
}

function ownerOf(token: string, urn: string, { host }: Inputs): Owner {
  return { token, name: host.name, stack: /^urn:pulumi:(.*?)::/.exec(urn)?.[1] ?? "" };
}
