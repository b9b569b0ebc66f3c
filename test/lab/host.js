import { spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { output, run, toolEnv } from "./command.js";

const powerOnScript = fileURLToPath(new URL("linux/power-on", import.meta.url));
const bootSeconds = 120;

// What systemd, as a container's first process, takes as orders: SIGRTMIN+4 and SIGRTMIN+5.
const powerOffSignal = 38;
const rebootSignal = 39;

// The script arrives on stdin and is read whole, so it is in no process's arguments and no command swallows its tail.
const evalStdin = 'eval "$(cat)"';

/** A Debian machine with its own systemd, sshd, address and disk. */
export class Host {
  #lab;
  #number;
  /** While the host is on: `pid` of its systemd once it has one, and `ended`, which resolves with the script's errors. */
  #power;

  constructor(lab, number) {
    this.#lab = lab;
    this.#number = number;
    this.name = `h${number}`;
    this.address = `${lab.subnet}.${number}`;
    this.disk = join(lab.dir, "disks", this.name);
  }

  /**
   * Runs a bash script over SSH, as `agent` unless `user` is "ops".
   * @param {string} script
   */
  run(script, { user = "agent" } = {}) {
    return run("ssh", ["-F", this.#lab.sshConfig, "-l", user, this.name, evalStdin], { input: script });
  }

  /**
   * Runs a bash script as root with no login, so it starts no session and no user manager.
   * @param {string} script
   */
  async root(script) {
    const enter = ["--target", String(this.#systemdPid()), "--all"];
    return run("nsenter", [...enter, "bash", "-c", evalStdin], { input: script, env: { HOME: "/root" } });
  }

  /** Makes the host refuse a user's own `loginctl enable-linger`, as a minimal Debian does. */
  async withoutPolkit() {
    await output(
      this.root(`set -e
        systemctl stop polkit
        rm -f /lib/systemd/system/polkit.service /usr/share/dbus-1/system-services/org.freedesktop.PolicyKit1.service
        systemctl daemon-reload
        systemctl reload dbus`),
    );
  }

  /** Resolves when the host has finished booting. Does nothing to a host that is on. */
  async powerOn() {
    this.#power ??= this.#start();
    await this.#booted();
  }

  /** Shuts down cleanly or, with `hard`, kills every process at once. The disk is kept. */
  async powerOff({ hard = false } = {}) {
    if (!this.#power) return;
    process.kill(this.#systemdPid(), hard ? "SIGKILL" : powerOffSignal);
    await this.#power.ended;
  }

  /** Resolves when the host has shut down cleanly and booted again. */
  async reboot() {
    process.kill(this.#systemdPid(), rebootSignal);
    this.#power.pid = undefined;
    await this.#booted();
  }

  #systemdPid() {
    if (!this.#power?.pid) throw new Error(`${this.name} is not running.`);
    return this.#power.pid;
  }

  #start() {
    const child = spawn("unshare", ["--mount", powerOnScript], {
      env: { ...toolEnv, ...this.#settings() },
      stdio: ["ignore", "pipe", "pipe"],
      detached: true,
    });
    const power = { pid: undefined };
    createInterface(child.stdout).on("line", (line) => (power.pid = Number(line)));
    power.ended = Promise.all([text(child.stderr), once(child, "close")]).then(([errors]) => {
      this.#power = undefined;
      return errors;
    });
    return power;
  }

  #settings() {
    const { image, layers, cgroup, bridge, number: labNumber } = this.#lab;
    const rootUid = statSync(image).uid;
    return {
      IMAGE: layers.join(":"),
      DISK: this.disk,
      CGROUP: join(cgroup, this.name),
      BRIDGE: bridge,
      LINK: bridge + this.name,
      ADDRESS: this.address,
      // The same at every boot, or the controller's ARP cache would hide a host that has just come back.
      MAC: `02:00:00:00:00:${this.#number.toString(16).padStart(2, "0")}`,
      ROOT_UID: rootUid,
      OWNER_UID: rootUid + 65536 + labNumber * 256 + this.#number,
    };
  }

  async #booted() {
    const power = this.#power;
    const deadline = Date.now() + bootSeconds * 1000;
    let state = "";
    while (state !== "running" && state !== "degraded") {
      await sleep(100);
      if (this.#power !== power) throw new Error(`${this.name} stopped while booting:\n${await power.ended}`);
      if (Date.now() > deadline) throw new Error(`${this.name} did not boot in ${bootSeconds} s (${state}).`);
      if (power.pid) state = (await this.root(`timeout 20 systemctl is-system-running --wait`)).stdout.trim();
    }
  }
}
