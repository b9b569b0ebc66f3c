import * as pulumi from "@pulumi/pulumi";
import { sourcesIn } from "../../src/converge/secrets.js";
import { FleetError } from "../../src/errors.js";
import { overridesOfRun, targetsVariable } from "../../src/events.js";
import { canonical } from "../../src/hash.js";
import { loadInventory, type Inventory, type InventoryHost } from "../../src/inventory/load.js";
import { claimsOf, type Claim } from "../../src/inventory/single-owner.js";
import { isExcused } from "../../src/leave/excuses.js";
import { findProject } from "../../src/project.js";
import { canaryFunction, requireSecretsFunction, splitTarget, type Inputs } from "../../src/provider/inputs.js";
import { printable } from "../../src/report/changes.js";
import { targetIn } from "../declare.js";
import { inWaves } from "../rollout.js";
import { configSecretsOf } from "./config-secrets.js";
import { secretMap } from "./from-args.js";
import type { HermesHost } from "./hermes-host.js";
import { programError } from "./program-error.js";
import { Scope } from "./scope.js";

/** Every host that the project's inventory gives to the current stack. Canaries go first, then waves. */
export class Fleet extends pulumi.ComponentResource {
  readonly hosts: Record<string, HermesHost> = {};

  constructor(name = "fleet", opts?: pulumi.ComponentResourceOptions) {
    const { members, claims } = readFleet();
    super("hermes-fleet:index:Fleet", name, {}, opts);
    // Once the engine has been killed, the SDK would report its own failure to report, for ever.
    process.stderr.once("error", () => process.exit(1));

    const isPreview = pulumi.runtime.isDryRun();
    const after = (earlier: Promise<void>, check: () => Promise<void>): Promise<void> =>
      isPreview ? earlier : onlyIf(earlier.then(check));
    const canaries = members.filter(({ canary }) => canary);

    let turn = after(Promise.resolve(), () => this.requireSecrets(members, claims));
    for (const wave of [canaries, ...inWaves(members.filter(({ canary }) => !canary))]) {
      for (const member of wave) this.add(member, turn);
      turn = after(turn, () => this.requirePassed(wave));
    }

    if (!isPreview) this.failIfAnyPending();
    this.registerOutputs();
  }

  /** Order is kept by `turn` rather than by `dependsOn`, which is stored, and would keep `--target` from working. */
  private add({ host, declared, canary }: Member, turn: Promise<void>): void {
    const inputs = {
      host: turn.then(() => ({ ...host, inInventory: true })),
      declared,
      secrets: secretMap(configSecretsOf(declared)),
      mayWait: !canary,
    };
    this.hosts[host.name] = new Scope("HermesHost", host.name, inputs, { parent: this });
  }

  /** An absent host passes, unless it is a canary. */
  private async requirePassed(wave: Member[]): Promise<void> {
    const passed = await Promise.all(
      wave.map(async (member) => {
        const applied = await succeeded(this.hosts[member.host.name]!);
        return applied && (!member.canary || this.serves(member));
      }),
    );
    const failed = wave.filter((_, index) => !passed[index]).map(({ host }) => host.name);
    if (failed.length > 0)
      throw programError(`The rollout stopped at ${failed.join(", ")}. No later host was changed.`);
  }

  private async serves({ host, declared }: Member): Promise<boolean> {
    const inputs = { host, declared, secrets: secretMap(configSecretsOf(declared)) };
    const { problem } = (await pulumi.runtime.invoke(canaryFunction, inputs, { parent: this })) as { problem?: string };
    if (problem) await pulumi.log.warn(printable(`${host.name}: ${problem}`), this.hosts[host.name]);
    return !problem;
  }

  /** No host is changed unless every host's secrets can be had, and no bot's credential has two users. */
  private async requireSecrets(members: Member[], claims: Claim[]): Promise<void> {
    const fromConfig = configSecretsOf(members);
    const needed = sourcesIn(members).filter((source) => !("pulumi" in source && source.pulumi in fromConfig));
    const references = [...new Map(needed.map((secret) => [canonical(secret), { secret }])).values()];
    if (references.length === 0 && claims.length === 0) return;
    const question = { references, claims, stack: pulumi.getStack(), secrets: secretMap(fromConfig) };
    const { problem } = (await pulumi.runtime.invoke(requireSecretsFunction, question, { parent: this })) as {
      problem?: string;
    };
    if (problem) throw programError(problem);
  }

  /** An absent host must not hold up the others, so the run fails for it only after the last one, if at all. */
  private failIfAnyPending(): void {
    const pending = Object.entries(this.hosts).map(([name, host]) =>
      host.pending.apply(async (problem) => {
        if (problem) await pulumi.log.warn(printable(`${name}: ${problem}`), host);
        return problem && !isExcused(problem) ? [name] : [];
      }),
    );
    pulumi.all(pending).apply((lists) => {
      const names = lists.flat();
      if (names.length > 0) throw programError(`Not applied: ${names.join(", ")}. A later run catches up.`);
    });
  }
}

/**
 * Resolves if the check passes. Otherwise its error ends the program, once and in its own words, and the hosts that
 * were waiting are never sent to the engine, which deletes nothing after a program has failed.
 */
function onlyIf(check: Promise<void>): Promise<void> {
  return new Promise((resolve) => void check.then(resolve));
}

/** A resource that failed under `--continue-on-error` shows it only by having outputs that are not known. */
function succeeded(host: Scope): Promise<boolean> {
  return (host.pending as unknown as { isKnown: Promise<boolean> }).isKnown;
}

interface Member extends Pick<Inputs, "host" | "declared"> {
  canary: boolean;
  waveSize?: number;
}

function readFleet(): { members: Member[]; claims: Claim[] } {
  try {
    const inventory = loadInventory(findProject());
    const members = hostsOfStack(inventory).map((host) => ({
      ...splitTarget(targetIn(inventory, host)),
      canary: host.spec.canary && !overridesOfRun().includes("canaries"),
      waveSize: host.spec.rollout.waveSize,
    }));
    return { members, claims: claimsOf(inventory.hosts) };
  } catch (error) {
    throw error instanceof FleetError ? programError(error.message) : error;
  }
}

function hostsOfStack({ hosts }: Inventory): InventoryHost[] {
  const targets = process.env[targetsVariable]?.split(",");
  return hosts.filter(({ name, stack }) => stack === pulumi.getStack() && (targets?.includes(name) ?? true));
}
