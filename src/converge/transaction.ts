import { messageOf, UnreachableError } from "../errors.js";
import { fingerprint } from "../hash.js";
import { sh } from "../shell.js";
import type { Host } from "./host.js";
import { managerOf } from "./managers/index.js";
import { switchLimit } from "./managers/manager.js";
import type { Plan } from "./plan.js";
import { hostScript, prelude, writeBytes } from "./scripts.js";
import { editedMeanwhile, swapScript, type Swap } from "./swap.js";

/** A change that the host undoes by itself unless it is confirmed. The host's side is `templates/host/guard.sh`. */
export class Transaction {
  private constructor(
    private readonly host: Host,
    private readonly token: string,
    private readonly folder: string,
  ) {}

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

  /** Waits until an unconfirmed change is undone, and starts its guard again in case that has gone. */
  static async settle(host: Host): Promise<void> {
    const folder = host.layout.transaction;
    const script = sh`
      waited=0
      while [ -d ${folder} ]; do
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
    const script = [hostScript("host/swap"), "require_armed", ...lines].join("\n");
    await this.host.run("keeping the files to be changed", script);
  }

  /** Stops services, moves every file into place and starts them. False if a shared file changed since it was read. */
  async swap(change: Swap): Promise<boolean> {
    const file = `${this.folder}/swap`;
    const swap = `${prelude(this.host.machine, this.host.target)}\n${swapScript(this.folder, change)}\n`;
    const script = [writeBytes(file, swap), sh`/bin/sh ${file}`].join("\n");
    const output = await this.host.run("swapping in the change", script, switchLimit);
    return !output.includes(editedMeanwhile);
  }

  /** Throws only if the change is not confirmed. The rename confirms it, even if the rest of the script fails. */
  async confirm(): Promise<void> {
    const script = sh`
      mv ${this.folder}/armed ${this.folder}/confirmed 2>/dev/null || fail "the host has already undone this change"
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
