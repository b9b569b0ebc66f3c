import { asFleetError, FleetError, UnreachableError } from "../errors.js";
import { Redactor } from "../secrets/redact.js";
import type { Connection, Route, RunOptions, Session } from "../ssh/connection.js";
import { routeIn } from "../ssh/routes.js";
import type { Change } from "./change.js";
import type { Machine, Target } from "./declaration.js";
import { layoutOf, type Layout } from "./layout.js";
import type { Manifests } from "./manifest.js";
import { logIn, type Connect } from "./login.js";
import { prelude } from "./scripts.js";

export type Override = "drain" | "canaries" | "backup" | "stale";

/** What a host needs from the machine that runs the toolkit. */
export interface Controller {
  /** The project's folder. */
  root: string;
  connect: Connect;
  /** Values for secrets whose source is `pulumi`. */
  pulumiSecrets?: Record<string, string>;
  /** Safeguards that the operator has switched off for this run. The receipt records each. */
  overrides?: Override[];
  /** Returns a refusal if the inventory or Pulumi's state shows that the host has another owner. */
  checkOwner?: (host: Host, manifests: Manifests, changes?: readonly Change[]) => Promise<FleetError | undefined>;
  /** Receives a few words of progress for each step. */
  progress?: (doing: string) => void;
}

export type Limits = Partial<Pick<RunOptions, "timeoutMs" | "keepsShell">>;

const usualTimeoutMs = 60_000;
const shownLines = 20;

export function routeTo(target: Pick<Target, "login" | "machine">, root: string): Route {
  const { ssh, sshConfig } = target.login;
  return routeIn(root, { ssh, user: target.machine.user, sshConfig });
}

export function adminRoute({ login: { admin, sshConfig } }: Pick<Target, "login">, root: string): Route | undefined {
  return admin === undefined ? undefined : routeIn(root, { ssh: admin, sshConfig });
}

/** One account on one machine, connected. Its scripts start with the prelude, and its errors are redacted. */
export class Host {
  readonly machine: Machine;
  readonly layout: Layout;

  private constructor(
    readonly target: Target,
    readonly controller: Controller,
    readonly connection: Connection,
    readonly redactor = new Redactor(),
  ) {
    this.machine = target.machine;
    this.layout = layoutOf(target.machine);
  }

  static async connect(target: Target, controller: Controller): Promise<Host> {
    const { root, connect } = controller;
    return new Host(target, controller, await logIn(connect, routeTo(target, root), adminRoute(target, root)));
  }

  /** The same host, with another `run`. */
  runningBy(run: Host["run"]): Host {
    return Object.assign(new Host(this.target, this.controller, this.connection, this.redactor), { run });
  }

  progress(doing: string): void {
    this.controller.progress?.(this.redactor.text(doing));
  }

  /** Runs a script that must succeed, under `set -e`, and returns what it printed. */
  async run(doing: string, script: string, limits: Limits = {}): Promise<string> {
    return (await this.runForBytes(doing, `set -e\n${script}`, limits)).toString();
  }

  async runForBytes(doing: string, script: string, limits: Limits = {}): Promise<Buffer> {
    return this.execute(this.connection, doing, script, limits);
  }

  /** Starts a script and leaves its standard input open. */
  open(doing: string, script: string, timeoutMs: number): Promise<Session> {
    return this.connection.open(`${prelude(this.machine, this.target)}\n${script}`, { doing, timeoutMs });
  }

  get hasAdmin(): boolean {
    return this.target.login.admin !== undefined;
  }

  /** Runs a script as root, through the `admin` login. */
  async runAsRoot(doing: string, script: string, limits: Limits = {}): Promise<string> {
    const admin = adminRoute(this.target, this.controller.root);
    if (!admin) throw new FleetError(`${doing} needs root.`, "set admin for this host to a login that has sudo.");
    const connection = await this.controller.connect(admin);
    return (await this.execute(connection, doing, `set -e\n${script}`, { ...limits, asRoot: true })).toString();
  }

  /** The same error, with no secret in its text. */
  redacted(error: unknown): FleetError {
    const { problem, next } = asFleetError(error);
    const Kind = error instanceof UnreachableError ? UnreachableError : FleetError;
    return new Kind(this.redactor.text(problem), next && this.redactor.text(next));
  }

  private async execute(
    connection: Connection,
    doing: string,
    script: string,
    { timeoutMs = usualTimeoutMs, asRoot, keepsShell }: Limits & { asRoot?: boolean },
  ): Promise<Buffer> {
    const options = { doing, timeoutMs, asRoot, keepsShell };
    const { code, stdout, stderr } = await connection.run(`${prelude(this.machine, this.target)}\n${script}`, options);
    if (code !== 0) throw new ScriptError(doing, code, this.redactor.text(stderr));
    return stdout;
  }
}

export class ScriptError extends FleetError {
  constructor(
    doing: string,
    readonly code: number,
    output: string,
  ) {
    super(`${doing} failed (exit ${code}):\n${lastLines(output)}`);
  }
}

export function lastLines(output: string): string {
  const lines = output.split("\n").filter((line) => line.trim());
  return lines
    .slice(-shownLines)
    .map((line) => `    ${line.slice(0, 500)}`)
    .join("\n");
}
