import * as pulumi from "@pulumi/pulumi";
import type { Items } from "../../src/converge/declaration.js";
import { sourcesIn } from "../../src/converge/secrets.js";
import { FleetError } from "../../src/errors.js";
import { overridesOfRun, targetsVariable } from "../../src/events.js";
import { canonical } from "../../src/hash.js";
import { loadInventory, type Inventory, type InventoryHost } from "../../src/inventory/load.js";
import { claimsOf, type Claim } from "../../src/inventory/single-owner.js";
import { isSkipReason } from "../../src/operations/host-status.js";
import { findProject } from "../../src/project.js";
import { commandName } from "../../src/pulumi/installer/job.js";
import { canaryFunction, requireSecretsFunction, splitTarget, type Inputs } from "../../src/pulumi/provider/inputs.js";
import { printable } from "../../src/report/changes.js";
import { targetIn } from "../declare.js";
import { installerCommand, type HostOutcome, type InstallerCommand as Step } from "../extras/command.js";
import { inWaves } from "../rollout/render.js";
import type { HostSpec } from "../spec/feature.js";
import { withoutLiterals } from "../spec/literals.js";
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
    const canaries = members.filter(({ canary }) => canary);

    let turn = after(Promise.resolve(), () => this.requireSecrets(members, claims));
    for (const wave of [canaries, ...inWaves(members.filter(({ canary }) => !canary))]) {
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
      host: turn.then(() => ({ ...host, inInventory: true })),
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

  /** Stops the rollout if a host of this wave failed. An unreachable host passes, unless it is a canary. */
  private async requirePassed(wave: Member[]): Promise<void> {
    const passed = await Promise.all(
      wave.map(async (member) => {
        const { failed, pending } = await this.outcomes.get(member.host.name)!;
        return !failed && (!member.canary || ((await this.serves(member)) && !pending));
      }),
    );
    const failed = wave.filter((_, index) => !passed[index]).map(({ host }) => host.name);
    if (failed.length > 0)
      throw programError(`The rollout stopped at ${failed.join(", ")}. No later host was changed.`);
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

  /** An unreachable host must not block the others, so the run fails for it only after every host has finished. */
  private failIfAnyPending(): void {
    const all = [...this.outcomes].map(async ([name, progress]) => {
      const { pending } = await unlessFailed(progress);
      if (pending) await pulumi.log.warn(printable(`${name}: ${pending}`), this.hosts[name]);
      return pending && !isSkipReason(pending) ? [name] : [];
    });
    void Promise.all(all).then((lists) => {
      const names = lists.flat();
      if (names.length > 0) throw programError(`Not applied: ${names.join(", ")}. A later run catches up.`);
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

interface Member extends Pick<Inputs, "host" | "declared"> {
  spec: HostSpec;
  /** Apart from `declared`, since each is a resource of its own. */
  installers: NonNullable<Items["installers"]>;
  canary: boolean;
  waveSize?: number;
}

function readFleet(): { members: Member[]; claims: Claim[] } {
  try {
    const inventory = loadInventory(findProject());
    const members = hostsOfStack(inventory).map((host): Member => {
      const { spec, literals } = withoutLiterals(host.spec);
      const { installers = {}, ...target } = targetIn(inventory, { ...host, spec });
      const inputs = splitTarget(target);
      if (literals.length > 0) inputs.host.hasLiterals = true;
      const canary = host.spec.canary && !overridesOfRun().includes("canaries");
      return { ...inputs, spec, installers, canary, waveSize: host.spec.rollout.waveSize };
    });
    return { members, claims: claimsOf(inventory.hosts) };
  } catch (error) {
    throw error instanceof FleetError ? programError(error.message) : error;
  }
}

function hostsOfStack({ hosts }: Inventory): InventoryHost[] {
  const targets = process.env[targetsVariable]?.split(",");
  return hosts.filter(({ name, stack }) => stack === pulumi.getStack() && (targets?.includes(name) ?? true));
}
