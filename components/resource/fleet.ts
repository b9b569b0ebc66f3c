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
import { Scope } from "./scope.js";

/** Every host that the project's inventory gives to the current stack. Canaries go first. */
export class Fleet extends pulumi.ComponentResource {
  readonly hosts: Record<string, HermesHost> = {};

  constructor(name = "fleet", opts?: pulumi.ComponentResourceOptions) {
    const members = readMembers();
    super("hermes-fleet:index:Fleet", name, {}, opts);

    const secretsFound = pulumi.output(pulumi.runtime.isDryRun() ? undefined : this.requireSecrets(members));
    const add = ({ host, declared, canary }: Member, dependsOn: Scope[]): Scope => {
      const inputs = {
        host: secretsFound.apply(() => ({ ...host, inInventory: true })),
        declared,
        secrets: secretMap(configSecretsOf(declared)),
        mayWait: !canary,
      };
      return (this.hosts[host.name] = new Scope("HermesHost", host.name, inputs, { parent: this, dependsOn }));
    };
    const canaries = members.filter(({ canary }) => canary).map((member) => add(member, []));
    for (const member of members.filter(({ canary }) => !canary)) add(member, canaries);

    if (!pulumi.runtime.isDryRun()) this.failIfAnyPending();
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
    if (problem) throw new pulumi.RunError(problem);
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
      if (names.length > 0) throw new pulumi.RunError(`Not applied: ${names.join(", ")}. A later run catches up.`);
    });
  }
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
    throw error instanceof FleetError ? new pulumi.RunError(printable(error.message)) : error;
  }
}

function hostsOfStack({ hosts }: Inventory): InventoryHost[] {
  const targets = process.env[targetsVariable]?.split(",");
  return hosts.filter(({ name, stack }) => stack === pulumi.getStack() && (targets?.includes(name) ?? true));
}
