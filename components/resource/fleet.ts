import * as pulumi from "@pulumi/pulumi";
import { sourcesIn } from "../../src/converge/secrets.js";
import { FleetError } from "../../src/errors.js";
import { targetsVariable } from "../../src/events.js";
import { canonical } from "../../src/hash.js";
import { loadInventory, type Inventory, type InventoryHost } from "../../src/inventory/load.js";
import { findProject } from "../../src/project.js";
import { requireSecretsFunction, splitTarget, type Inputs } from "../../src/provider/inputs.js";
import { printable } from "../../src/report/changes.js";
import { targetIn } from "../declare.js";
import { configSecretsOf } from "./config-secrets.js";
import { secretMap } from "./from-args.js";
import type { HermesHost } from "./hermes-host.js";
import { programError } from "./program-error.js";
import { Scope } from "./scope.js";

/** Every host that the project's inventory gives to the current stack. Canaries go first. */
export class Fleet extends pulumi.ComponentResource {
  readonly hosts: Record<string, HermesHost> = {};

  constructor(name = "fleet", opts?: pulumi.ComponentResourceOptions) {
    const members = readMembers();
    super("hermes-fleet:index:Fleet", name, {}, opts);

    const isPreview = pulumi.runtime.isDryRun();
    const add = (members: Member[], turn: Promise<void>): void => {
      for (const { host, declared, canary } of members) {
        const inputs = {
          host: turn.then(() => ({ ...host, inInventory: true })),
          declared,
          secrets: secretMap(configSecretsOf(declared)),
          mayWait: !canary,
        };
        this.hosts[host.name] = new Scope("HermesHost", host.name, inputs, { parent: this });
      }
    };
    const after = (check: () => Promise<void>): Promise<void> => (isPreview ? Promise.resolve() : onlyIf(check()));

    const start = after(() => this.requireSecrets(members));
    add(
      members.filter(({ canary }) => canary),
      start,
    );
    const canaries = Object.entries(this.hosts);
    add(
      members.filter(({ canary }) => !canary),
      after(() => start.then(() => requireApplied(canaries))),
    );

    if (!isPreview) this.failIfAnyPending();
    this.registerOutputs();
  }

  /** No host is changed unless every host's secrets can be had. */
  private async requireSecrets(members: Member[]): Promise<void> {
    const fromConfig = configSecretsOf(members);
    const needed = sourcesIn(members).filter((source) => !("pulumi" in source && source.pulumi in fromConfig));
    const references = [...new Map(needed.map((secret) => [canonical(secret), { secret }])).values()];
    if (references.length === 0) return;
    const { problem } = (await pulumi.runtime.invoke(requireSecretsFunction, { references }, { parent: this })) as {
      problem?: string;
    };
    if (problem) throw programError(problem);
  }

  /** An absent host must not hold up the others, so the run fails for it only after the last one. */
  private failIfAnyPending(): void {
    const pending = Object.entries(this.hosts).map(([name, host]) =>
      host.pending.apply(async (problem) => {
        if (problem) await pulumi.log.warn(printable(`${name}: ${problem}`), host);
        return problem ? [name] : [];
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

/** Order is kept here rather than by `dependsOn`, which is stored, and would then keep `--target` from working. */
async function requireApplied(hosts: [string, Scope][]): Promise<void> {
  const applied = await Promise.all(hosts.map(([, host]) => succeeded(host)));
  const failed = hosts.filter((_, index) => !applied[index]).map(([name]) => name);
  if (failed.length > 0) throw programError(`The other hosts were left as they were, because of ${failed.join(", ")}.`);
}

/** A resource that failed under `--continue-on-error` shows it only by having outputs that are not known. */
function succeeded(host: Scope): Promise<boolean> {
  return (host.pending as unknown as { isKnown: Promise<boolean> }).isKnown;
}

interface Member extends Pick<Inputs, "host" | "declared"> {
  canary: boolean;
}

function readMembers(): Member[] {
  try {
    const inventory = loadInventory(findProject());
    return hostsOfStack(inventory).map((host) => ({
      ...splitTarget(targetIn(inventory, host)),
      canary: host.spec.canary,
    }));
  } catch (error) {
    throw error instanceof FleetError ? programError(error.message) : error;
  }
}

function hostsOfStack({ hosts }: Inventory): InventoryHost[] {
  const targets = process.env[targetsVariable]?.split(",");
  return hosts.filter(({ name, stack }) => stack === pulumi.getStack() && (targets?.includes(name) ?? true));
}
