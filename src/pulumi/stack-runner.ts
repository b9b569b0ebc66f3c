// Previews or applies one stack at a time, with the inline program where that does what the project's own would.
import pLimit, { type LimitFunction } from "p-limit";
import { cached } from "../cache.js";
import { sourcesIn } from "../converge/secrets.js";
import type { Inventory, InventoryHost } from "../inventory/load.js";
import { inventoryAt } from "../inventory/on-demand.js";
import { bindTo } from "../operations/approval/of-run.js";
import { successorOf } from "../operations/ownership/removal.js";
import { ConnectionPool } from "../ssh/pool.js";
import { linkToolkit } from "./engine/install.js";
import { createStack, hostAt, prepareBackend } from "./engine/pulumi.js";
import { runEngine, type EngineRun } from "./engine/run.js";
import { hasLockFile, peekAtState, readStacks, type Deployment } from "./engine/state.js";
import { hasPlainConfig, hasStockProgram, isPlainState } from "./inline/eligible.js";
import { InlineProgram, type Surroundings } from "./inline/program.js";
import { commandAt } from "./installer/job.js";
import { memberOf } from "./members.js";
import { hostsOf, type Pass } from "./pass.js";
import { decodeHost } from "./provider/codec.js";
import { FleetProvider } from "./provider/provider.js";

export interface PassFacts {
  /** `stock` is the program that `init` writes, on a stack that needs the engine to run it. */
  program: "inline" | "stock" | "own";
  /** The state has a host that the stack no longer declares. */
  removes: boolean;
}

/** By stack. */
export type Connections = Map<string, ConnectionPool>;

type Settings = Pick<EngineRun, "operation" | "parallel" | "overrides" | "approval" | "isUnattended">;

interface PassOptions extends Pick<EngineRun, "onEvent">, Pick<Surroundings, "afterCanaries"> {
  /** How many hosts it may work on at once, if it cannot share the limit. */
  share: number;
  /** No later pass visits this stack. */
  isLast: boolean;
}

export class StackRunner {
  private readonly limit: LimitFunction;
  private readonly interruption = new AbortController();
  private readonly isStock: boolean;
  private readonly pools: Connections;
  /** Stacks that an engine has run on since their state was read. */
  private readonly outdated = new Set<string>();
  /** Two processes that both find a backend new may not agree on its layout. */
  private readonly preparing = pLimit(1);

  private constructor(
    private readonly inventory: Inventory,
    private readonly states: Map<string, Deployment>,
    private readonly settings: Settings,
    private readonly kept?: Connections,
  ) {
    this.limit = pLimit(settings.parallel);
    this.isStock = hasStockProgram(inventory.root);
    this.pools = kept ?? new Map<string, ConnectionPool>();
  }

  /** With `kept`, connections are put there, and stay open. */
  static async open(
    inventory: Inventory,
    isWanted: (stack: string) => boolean,
    settings: Settings,
    kept?: Connections,
  ): Promise<StackRunner> {
    const { root } = inventory;
    linkToolkit(root);
    // The provider in this process must see this run's inventory, state and approval.
    inventoryAt.answers.set(root, Promise.resolve(inventory));
    peekAtState.answers.clear();
    bindTo(settings.approval);
    const isDeclared = (stack: string): boolean => inventory.stacks.some(({ name }) => name === stack);
    const states = await readStacks(root, (stack) => isDeclared(stack) && isWanted(stack));
    return new StackRunner(inventory, states, settings, kept);
  }

  hasResources(stack: string): boolean {
    return Boolean(this.states.get(stack)?.resources?.length);
  }

  factsOf({ stack, only }: Pass): PassFacts {
    const { root } = this.inventory;
    const state = this.states.get(stack) ?? {};
    const hosts = hostsOf({ stack }, this.inventory.hosts);
    const stored = (state.resources ?? []).flatMap(({ urn }) => hostAt(urn) ?? commandAt(urn)?.host ?? []);
    const removes = !only && stored.some((name) => !hosts.some((host) => host.name === name));
    if (!this.isStock) return { program: "own", removes };
    const isPlain =
      hasPlainConfig(root, this.fileOf(stack)) &&
      isPlainState(state) &&
      hosts.every(({ spec }) => Object.keys(spec.installers ?? {}).length === 0) &&
      !sourcesIn(hosts.map(({ spec }) => spec)).some((source) => "pulumi" in source);
    return { program: isPlain ? "inline" : "stock", removes };
  }

  /** Returns what went wrong. */
  async run(pass: Pass, { share, isLast, onEvent, afterCanaries }: PassOptions): Promise<string[]> {
    const { root } = this.inventory;
    const { stack } = pass;
    try {
      const state = await this.stateOf(stack);
      const isNew = (state.resources?.length ?? 0) < 2;
      const salt = state.secrets_providers?.state?.salt;
      const successors = this.settings.operation === "preview" ? await this.successorsIn(state, pass) : undefined;
      const run = { ...this.settings, ...pass, root, file: this.fileOf(stack), isNew, salt, successors, onEvent };
      const said = await (this.factsOf(pass).program === "inline"
        ? this.runInline(run, state, afterCanaries)
        : this.beforeEngine(stack).then(() => runEngine({ ...run, parallel: share })));
      return said?.length === 0 ? [`pulumi failed on stack ${stack}`] : (said ?? []);
    } finally {
      // This also ends the changes of an engine that was killed, so that their hosts undo them.
      if (isLast && !this.kept) void this.pools.get(stack)?.close();
    }
  }

  /** No further host is begun. */
  stop(): void {
    this.interruption.abort();
  }

  async close(): Promise<void> {
    await Promise.all([...this.pools.values()].map((pool) => pool.close()));
  }

  private runInline(
    run: EngineRun,
    state: Deployment,
    afterCanaries: Surroundings["afterCanaries"],
  ): Promise<string[] | undefined> {
    const { inventory, limit } = this;
    const { root, stack, overrides, isUnattended, onEvent: emit } = run;
    const members = hostsOf(run, inventory.hosts).map((host) => memberOf(inventory, host, overrides));
    const { connect } = cached(this.pools, stack, () => new ConnectionPool());
    const provider = new FleetProvider({ root, connect, overrides, isUnattended, emit });
    const program = new InlineProgram(run, members, state, {
      provider,
      limit,
      signal: this.interruption.signal,
      afterCanaries,
    });
    if (run.operation === "preview") return program.preview();
    // Only the engine can say who has the lock.
    return program.up(() => this.beforeEngine(stack), hasLockFile(root, stack));
  }

  private async successorsIn({ resources = [] }: Deployment, { stack, only }: Pass): Promise<EngineRun["successors"]> {
    if (only) return undefined;
    const { root, hosts } = this.inventory;
    const declared = new Set(hostsOf({ stack }, hosts).map(({ name }) => name));
    const successors = new Map<string, InventoryHost>();
    for (const { urn, inputs = {} } of resources) {
      const name = hostAt(urn);
      const host = name === undefined || declared.has(name) ? undefined : decodeHost(inputs);
      // An old address that ssh can no longer resolve fails that host's apply, and must not end the whole preview.
      const successor = host && (await successorOf(host, stack, root).catch(() => undefined));
      if (successor) successors.set(host.name, successor);
    }
    return successors;
  }

  private async beforeEngine(stack: string): Promise<void> {
    const { root } = this.inventory;
    await this.preparing(async () => {
      await prepareBackend(root);
      if (!this.states.has(stack)) await createStack(root, { name: stack, file: this.fileOf(stack) });
    });
    this.outdated.add(stack);
  }

  private async stateOf(stack: string): Promise<Deployment> {
    if (this.outdated.delete(stack)) {
      const now = await readStacks(this.inventory.root, (name) => name === stack);
      this.states.set(stack, now.get(stack) ?? {});
    }
    return this.states.get(stack) ?? {};
  }

  private fileOf(stack: string): string {
    return this.inventory.stacks.find(({ name }) => name === stack)!.file;
  }
}
