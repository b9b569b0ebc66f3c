import * as pulumi from "@pulumi/pulumi";
import type { Items } from "../../src/converge/declaration.js";
import { sourcesIn } from "../../src/converge/secrets.js";
import { FleetError } from "../../src/errors.js";
import { overridesOfRun, targetsVariable } from "../../src/events.js";
import { canonical } from "../../src/hash.js";
import { loadInventory, type Inventory, type InventoryHost } from "../../src/inventory/load.js";
import { claimsOf, type Claim } from "../../src/inventory/single-owner.js";
import { findProject } from "../../src/project.js";
import { commandName } from "../../src/pulumi/installer/job.js";
import {
  inTurns,
  memberOf,
  pendingProblem,
  waveProblem,
  type HostOutcome,
  type Member,
} from "../../src/pulumi/members.js";
import { canaryFunction, requireSecretsFunction } from "../../src/pulumi/provider/inputs.js";
import { printable } from "../../src/report/changes.js";
import { installerCommand, type InstallerCommand as Step } from "../extras/command.js";
import { configSecretsOf, secretMap } from "./from-args.js";
import { HermesScope, type HermesHost } from "./hermes-host.js";
import { accountOf, hermesOf } from "./host.js";
import { programError } from "./program-error.js";
import { succeeded, type Scope, type ScopeInputs } from "./scope.js";

/** Every host that the project's inventory gives to the current stack. Canaries go first, then waves. */
export class Fleet extends pulumi.ComponentResource {
  /** By name, for their outputs, or to be the `host` of another resource. */
  readonly hosts: Record<string, HermesHost> = {};
  /** How each host ends, its installers included. */
  private readonly outcomes = new Map<string, Promise<HostOutcome>>();

  constructor(name = "fleet", opts?: pulumi.ComponentResourceOptions) {
    const { members, claims } = readFleet();
    super("hermes-fleet:index:Fleet", name, {}, opts);
    // If the engine is killed, stderr breaks, and the SDK would loop for ever trying to report that on stderr.
    process.stderr.once("error", () => process.exit(1));

    const isPreview = pulumi.runtime.isDryRun();
    const after = (earlier: Promise<void>, check: () => Promise<void>): Promise<void> =>
      isPreview ? earlier : onlyIf(earlier.then(check));

    let turn = after(Promise.resolve(), () => this.requireSecrets(members, claims));
    for (const wave of inTurns(members)) {
      withoutStackTraces(() => wave.forEach((member) => this.add(member, turn)));
      turn = after(turn, () => this.requirePassed(wave));
    }

    if (!isPreview) this.failIfAnyPending();
    this.registerOutputs();
  }

  /** Order between hosts is kept by `turn`, since `dependsOn` is stored, and would keep `--target` from working. */
  private add({ spec, host, declared, installers, canary }: Member, turn: Promise<void>): void {
    const isPreview = pulumi.runtime.isDryRun();
    const inputsFor = (items: Items, turn: Promise<HostOutcome>): ScopeInputs => ({
      host: turn.then(() => host),
      declared: items,
      secrets: secretMap(configSecretsOf(items)),
      mayWait: !canary,
    });
    // Within a host `dependsOn` is harmless, and gives deletes the reverse order.
    const earlier: pulumi.Resource[] = [];
    let progress = turn.then((): HostOutcome => ({}));
    const step = (make: (turn: Promise<HostOutcome>, opts: Options) => Step): void => {
      const { resource, outcome } = make(unlessFailed(progress), { parent: this, dependsOn: [...earlier] });
      earlier.push(resource);
      if (isPreview) return;
      progress = progress.then(async (before) => {
        const { failed, pending = before.pending } = before.failed ? before : await outcome();
        return { failed, pending };
      });
    };
    const addInstallers = (before?: true): void => {
      for (const [name, item] of Object.entries(installers).filter(([, one]) => one.before === before)) {
        const items = { installers: { [name]: item } };
        step((turn, opts) => installerCommand(commandName(host.name, name), inputsFor(items, turn), turn, opts));
      }
    };

    addInstallers(true);
    step((turn, opts) => {
      // `installEnv` is not passed on, because a credential that is written out there is blanked in `spec`.
      const hermes = { ...spec.hermes, installEnv: undefined };
      const hostArgs = { ...accountOf({ ...spec, ...host.login }), ...hermesOf({ ...spec, hermes }) };
      const rendered = { inputs: inputsFor(declared, turn), result: { spec, host, declared }, hostArgs };
      const resource = new HermesScope(host.name, rendered, opts);
      this.hosts[host.name] = resource;
      return { resource, outcome: () => outcomeOf(resource) };
    });
    addInstallers();
    this.outcomes.set(host.name, progress);
  }

  private async requirePassed(wave: Member[]): Promise<void> {
    const outcomeOf = ({ host }: Member): Promise<HostOutcome> => this.outcomes.get(host.name)!;
    const problem = await waveProblem(wave, outcomeOf, (canary) => this.serves(canary));
    if (problem) throw programError(problem);
  }

  private async serves({ host, declared }: Member): Promise<boolean> {
    const inputs = { host, declared, secrets: secretMap(configSecretsOf(declared)) };
    const { problem } = (await pulumi.runtime.invoke(canaryFunction, inputs, { parent: this })) as Reply;
    if (problem) await pulumi.log.warn(printable(`${host.name}: ${problem}`), this.hosts[host.name]);
    return !problem;
  }

  /** No host is changed unless every host's secrets can be had, and no bot's credential has two users. */
  private async requireSecrets(members: Member[], claims: Claim[]): Promise<void> {
    // `spec` also has references that no host needs, such as those of a parked profile.
    const rendered = members.map(({ spec: _, ...rest }) => rest);
    const fromConfig = configSecretsOf(rendered);
    const needed = sourcesIn(rendered).filter((source) => !("pulumi" in source && source.pulumi in fromConfig));
    const references = [...new Map(needed.map((secret) => [canonical(secret), { secret }])).values()];
    if (references.length === 0 && claims.length === 0) return;
    const question = { references, claims, stack: pulumi.getStack(), secrets: secretMap(fromConfig) };
    const { problem } = (await pulumi.runtime.invoke(requireSecretsFunction, question, { parent: this })) as Reply;
    if (problem) throw programError(problem);
  }

  private failIfAnyPending(): void {
    const all = [...this.outcomes].map(async ([name, progress]): Promise<[string, HostOutcome]> => {
      const outcome = await unlessFailed(progress);
      if (outcome.pending) await pulumi.log.warn(printable(`${name}: ${outcome.pending}`), this.hosts[name]);
      return [name, outcome];
    });
    void Promise.all(all).then((outcomes) => {
      const problem = pendingProblem(outcomes);
      if (problem) throw programError(problem);
    });
  }
}

/** The SDK formats some thirty stack traces for each resource, in case it is asked to debug its own promises. */
function withoutStackTraces(work: () => void): void {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    work();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/**
 * Resolves if the check passes. Otherwise its error ends the program, once and in its own words, and the hosts that
 * were waiting are never sent to the engine, which deletes nothing after a program has failed.
 */
function onlyIf(check: Promise<void>): Promise<void> {
  return new Promise((resolve) => void check.then(resolve));
}

/** What follows a failure is never sent to the engine. The end of the wave reports it. */
function unlessFailed(progress: Promise<HostOutcome>): Promise<HostOutcome> {
  return new Promise((resolve) => void progress.then((found) => found.failed || resolve(found)));
}

async function outcomeOf({ pending }: Scope): Promise<HostOutcome> {
  if (!(await succeeded(pending))) return { failed: true };
  return new Promise((resolve) => pending.apply((problem) => resolve({ pending: problem })));
}

type Reply = { problem?: string };
type Options = Parameters<typeof installerCommand>[3];

function readFleet(): { members: Member[]; claims: Claim[] } {
  try {
    const inventory = loadInventory(findProject());
    const members = hostsOfStack(inventory).map((host) => memberOf(inventory, host, overridesOfRun()));
    return { members, claims: claimsOf(inventory.hosts) };
  } catch (error) {
    throw error instanceof FleetError ? programError(error.message) : error;
  }
}

function hostsOfStack({ hosts }: Inventory): InventoryHost[] {
  const targets = process.env[targetsVariable]?.split(",");
  return hosts.filter(({ name, stack }) => stack === pulumi.getStack() && (targets?.includes(name) ?? true));
}
