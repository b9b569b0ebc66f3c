import pLimit from "p-limit";
import { messageOf, UnreachableError } from "../errors.js";
import { fingerprint } from "../hash.js";
import { sh } from "../shell.js";
import type { Host, Limits } from "./host.js";
import { managerOf } from "./managers/index.js";
import { switchLimit } from "./managers/manager.js";
import type { Plan } from "./plan.js";
import { hostScript, prelude, writeBytes } from "./scripts.js";
import { editedMeanwhile, swapScript, type Swap } from "./swap.js";

const alreadyUndone = "the host has already undone this change";

/** A change that the host undoes by itself unless it is confirmed. The host's side is `templates/host/guard.sh`. */
export class Transaction {
  /**
   * The host, for steps that change what the guard undoes. A script may outlive its controller, so the guard waits for
   * each one that is run here, and none starts once the guard has begun.
   */
  readonly guarded: Host;

  private constructor(
    private readonly host: Host,
    private readonly token: string,
    private readonly folder: string,
  ) {
    const inTurn = pLimit(1);
    this.guarded = host.runningBy((...run) => inTurn(() => this.runWhileArmed(...run)));
  }

  static async begin(host: Host, token: string, plan: Plan): Promise<Transaction> {
    const folder = host.layout.transaction;
    const draft = `${folder}.new`;
    const guard = `guard.${token}`;
    const manager = managerOf(host.machine);
    const { install, start, disarm } = manager.guard(host.machine, `${folder}/${guard}`, [...plan.guarded]);
    const parts = {
      [guard]: hostScript("host/guard", { token }),
      arm: ["set -e", install, start].join("\n"),
      disarm,
      prelude: "",
      undrain: plan.scripts.undrain.join("\n"),
      "undo-stop": "",
      "undo-start": "",
    };
    const script = [
      sh`holds_lock ${token} || fail "the lock was lost"`,
      sh`{ ! exists ${draft} || rm -rf ${draft}; } && mkdir ${draft} && echo ${token} >${draft}/armed`,
      // Each part runs by itself, so each starts with the prelude, which is sent only once.
      sh`_prelude=${prelude(host.machine, host.target)}`,
      ...Object.entries(parts).map(([name, body]) => sh`printf '%s\\n' "$_prelude" ${body} >${draft}/${name}`),
      sh`flush ${draft}/* ${draft}`,
      install,
      sh`mv ${draft} ${folder}`,
      `${start} || { close_transaction; exit 1; }`,
    ];
    await host.run("arming the rollback guard", script.join("\n"), { keepsShell: true });
    return new Transaction(host, token, folder);
  }

  /**
   * Waits until an unconfirmed change is undone, and starts its guard again in case that has gone. A folder with
   * neither a guard nor a state is no change, and has nothing to undo.
   */
  static async settle(host: Host): Promise<void> {
    const folder = host.layout.transaction;
    const script = sh`
      waited=0
      while [ -d ${folder} ]; do
        if [ ! -f ${folder}/arm ] && [ ! -f ${folder}/armed ] && [ ! -f ${folder}/undoing ]; then rm -rf ${folder} && break; fi
        if [ "$waited" = 3 ] && [ ! -f ${folder}/confirmed ]; then /bin/sh ${folder}/arm || [ ! -d ${folder} ]; fi
        if [ "$waited" = 3 ] && [ -f ${folder}/confirmed ]; then close_transaction; fi
        sleep 1
        waited=$((waited + 1))
      done`;
    await host.run("waiting for the host to undo a change", script, switchLimit);
  }

  /** Keeps these files as they are now, before a step changes them in place. */
  async remember(paths: readonly string[]): Promise<void> {
    const lines = paths.map((path) => sh`remember_shared ${fingerprint(path)} ${path}`);
    await this.guarded.run("keeping the files to be changed", [hostScript("host/swap"), ...lines].join("\n"));
  }

  /** Stops services, moves every file into place and starts them. False if a shared file changed since it was read. */
  async swap(change: Swap): Promise<boolean> {
    const output = await this.guarded.run("swapping in the change", swapScript(this.folder, change), switchLimit);
    return !output.includes(editedMeanwhile);
  }

  /** The script runs from a file, because the guard knows its process by that name. */
  private runWhileArmed(doing: string, script: string, limits?: Limits): Promise<string> {
    const { folder, token } = this;
    const file = `${folder}/step.${token}`;
    const requireArmed = sh`[ -f ${folder}/guard.${token} ] && [ -f ${folder}/armed ] || fail ${alreadyUndone}`;
    // The pid is written before the check, so the guard either waits for this process or has already begun to undo.
    const step = [sh`. ${folder}/prelude`, "set -e", sh`echo $$ >${file}.pid`, requireArmed, script, ""].join("\n");
    return this.host.run(doing, [requireArmed, writeBytes(file, step), sh`/bin/sh ${file}`].join("\n"), limits);
  }

  /** Throws only if the change is not confirmed. The rename confirms it, even if the rest of the script fails. */
  async confirm(): Promise<void> {
    const script = sh`
      mv ${this.folder}/armed ${this.folder}/confirmed 2>/dev/null || fail ${alreadyUndone}
      flush ${this.folder}
      close_transaction`;
    try {
      await this.host.run("confirming the change", script, { keepsShell: true });
    } catch (error) {
      if (error instanceof UnreachableError || !(await this.wasConfirmed(error))) throw error;
      // If this fails too, the guard closes the transaction once our lock has gone.
      await this.host
        .run("closing the change", sh`[ ! -d ${this.folder} ] || close_transaction`)
        .catch(() => undefined);
    }
  }

  private async wasConfirmed(failure: unknown): Promise<boolean> {
    // The paths are read in the order in which `close_transaction` moves the file, so it cannot be missed.
    const script = sh`cat ${this.folder}/confirmed ${this.folder}.closed/confirmed "$fleet/confirmed" 2>/dev/null || true`;
    const tokens = await this.host.run("reading back", script).catch(() => {
      // The outcome is unknown, as after a lost connection, so the guard is left to settle it.
      throw new UnreachableError(`${messageOf(failure)}\n  Whether the change was confirmed could not be read back.`);
    });
    return tokens.includes(this.token);
  }

  /** Has the guard undo the change, so that a rollback is the same whether or not the controller is still there. */
  async abort(): Promise<void> {
    // The guard is signalled by a rename, because that works on a full disk.
    await this.host.run("rolling back", sh`mv ${this.folder}/armed ${this.folder}/undoing 2>/dev/null || true`);
    await Transaction.settle(this.host);
  }
}
