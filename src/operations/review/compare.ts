import { existsSync, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { targetsOf } from "../../../components/declare.js";
import type { Interruptions } from "../../converge/transitions.js";
import { catching, FleetError } from "../../errors.js";
import { loadInventory, type Inventory, type InventoryHost } from "../../inventory/load.js";
import { selectHosts, type HostFilter } from "../../inventory/select.js";
import { Checkout } from "./checkout.js";
import { Comparer, type Difference, type Render } from "./differences.js";
import type { Edit } from "./edits.js";
import { keyEdits, type HostSide } from "./key-edits.js";
import { interruptionsBetween, stepsOf, type Step } from "./restarts.js";
import { TextComparer } from "./text-edits.js";
import { toolkitOf } from "./toolkit.js";

export interface HostDiff extends Interruptions {
  host: string;
  status: "added" | "removed" | "changed" | "unchanged";
  /** In the inventory's terms. */
  edits: Edit[];
  /** What those change in the render. */
  changes: Difference[];
}

export interface Review {
  base: { ref: string; commit: string };
  /** Present if the project pins another toolkit than it did. */
  toolkit?: { before?: string; after?: string };
  hosts: HostDiff[];
  /** The hosts on which something restarts, in order. */
  order: Step[];
}

interface Side {
  inventory: Inventory;
  hosts: Map<string, InventoryHost>;
  renders: Map<string, Render>;
  toolkit?: string;
}

/** Compares the project as it is with the project as a commit has it. It reads no host, state or secret. */
export function review(root: string, ref: string, filter: HostFilter): Review {
  const after = sideOf(loadInventory(root));
  const checkout = new Checkout(root, ref);
  try {
    const before = baseSide(checkout, ref);
    const chosen = choose(before.inventory, after.inventory, filter);
    const hosts = compareHosts(before, after).filter(({ host }) => chosen.has(host));
    const restarting = new Set(hosts.filter(({ restarts }) => restarts.length > 0).map(({ host }) => host));
    const order = stepsOf(after.inventory.hosts.filter(({ name }) => chosen.has(name)))
      .map((step) => ({ ...step, hosts: step.hosts.filter((host) => restarting.has(host)) }))
      .filter((step) => step.hosts.length > 0);
    const toolkit = before.toolkit === after.toolkit ? undefined : { before: before.toolkit, after: after.toolkit };
    return { base: { ref, commit: checkout.commit }, toolkit, hosts, order };
  } finally {
    checkout.remove();
  }
}

function sideOf(inventory: Inventory): Side {
  const { root, hosts } = inventory;
  const renders = targetsOf({ inventory, hosts }).map((target, index): [string, Render] => {
    const { stack, spec } = hosts[index]!;
    return [target.name, { target, root, placement: { stack, canary: spec.canary, waveSize: spec.rollout.waveSize } }];
  });
  return {
    inventory,
    hosts: new Map(hosts.map((host) => [host.name, host])),
    renders: new Map(renders),
    toolkit: toolkitOf(root),
  };
}

function baseSide(checkout: Checkout, ref: string): Side {
  const { root } = checkout;
  const read = (): Side =>
    sideOf(
      hasInventory(root) ? loadInventory(root) : { root, hosts: [], stacks: [], roles: new Map(), warnings: () => [] },
    );
  checkout.copyProject();
  let side = catching(FleetError, read);
  if (side instanceof FleetError && !checkout.whole) {
    // A link or a persona may lead out of the project's folder. The rest of a repository can be large.
    checkout.copyRepository();
    side = catching(FleetError, read);
  }
  if (!(side instanceof FleetError)) return side;
  const problem = `The fleet as of ${ref} cannot be rendered, so there is nothing to compare with:\n${side.problem}`;
  throw new FleetError(problem, "choose another --base, or see what would change with: hermes-fleet preview");
}

function hasInventory(root: string): boolean {
  if (!existsSync(join(root, "Pulumi.yaml"))) return false;
  const found = lstatSync(join(root, "inventory"), { throwIfNoEntry: false });
  if (!found?.isDirectory()) return found !== undefined;
  return readdirSync(join(root, "inventory")).some((name) => !/^\.|\.md$/.test(name));
}

/** A filter may name a host, group or stack that only one side has. */
function choose(before: Inventory, after: Inventory, filter: HostFilter): Set<string> {
  const both = { ...after, hosts: [...after.hosts, ...before.hosts], stacks: [...after.stacks, ...before.stacks] };
  return new Set(selectHosts(both, filter).map(({ name }) => name));
}

function compareHosts(before: Side, after: Side): HostDiff[] {
  const accountOf = ({ target }: Render): string => `${target.machine.user} ${target.login.ssh}`;
  const gone = [...before.renders].filter(([name]) => !after.renders.has(name));
  // A new name for the same account reinstalls nothing.
  const unclaimed = new Map(gone.map(([, render]) => [accountOf(render), render]));
  const comparer = new Comparer();
  const texts = new TextComparer([...before.renders.values()], before.inventory.root);
  const hostIn = ({ inventory, hosts }: Side, { target }: Render): HostSide => ({
    inventory,
    host: hosts.get(target.name)!,
  });
  const isKnownRole = (role: string): boolean => before.inventory.roles.get(role) === after.inventory.roles.get(role);
  const present = [...after.renders].map(([host, is]): HostDiff => {
    const was = before.renders.get(host) ?? unclaimed.get(accountOf(is));
    const edits = [...keyEdits(was && hostIn(before, was), hostIn(after, is), isKnownRole), ...texts.compare(was, is)];
    if (!was) return { host, status: "added", edits, changes: [], restarts: [], stops: [] };
    if (was.target.name !== host) unclaimed.delete(accountOf(is));
    const { differences: changes, paths } = comparer.compare(was, is);
    const { restarts, stops } = interruptionsBetween(was.target, is.target, paths);
    const status = changes.length + restarts.length > 0 ? "changed" : "unchanged";
    return {
      host,
      status,
      edits: status === "changed" ? [...edits, ...installerEdits(changes, edits)] : [],
      changes,
      restarts,
      stops,
    };
  });
  const removed = [...unclaimed.values()].map(({ target }): HostDiff => ({
    host: target.name,
    status: "removed",
    edits: [],
    changes: [],
    restarts: [],
    stops: Object.keys(target.services ?? {}).sort(),
  }));
  return [...present, ...removed];
}

/** An installer's script that is a file of the project is part of the declaration as text, and not as a pinned file. */
function installerEdits(changes: Difference[], edits: Edit[]): Edit[] {
  return changes.flatMap(({ kind, item, action, diff }) => {
    const [, name, script] = (kind === "installer" && /([^/]+)\/(\w+)\.sh$/.exec(item)) || [];
    const key = `installers.${name}.${script}`;
    return name && diff && !edits.some((edit) => edit.key === key) ? { key, action, diff } : [];
  });
}
