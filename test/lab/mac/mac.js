import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { output, run } from "../command.js";
import { Boot } from "./boot.js";
import { fixedSettings, settingsText, withChanges } from "./settings.js";

// The script arrives on stdin and is read whole, so it is in no process's arguments and no command swallows its tail.
const evalStdin = `/bin/sh -c 'eval "$(cat)"'`;

const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`;
const epochSeconds = (date) => Math.floor(date.getTime() / 1000);

/** A simulated Mac, and what a person sitting at it can do. */
export class Mac {
  #disk;
  #settings;
  #remove;
  /** @type {Boot | undefined} */
  #boot;

  constructor({ dir, disk, settings, remove }) {
    [this.#disk, this.#settings, this.#remove] = [disk, settings, remove];
    this.name = settings.name;
    this.user = settings.user;
    this.uid = 501;
    this.home = `/Users/${settings.user}`;
    this.platform = `darwin-${settings.arch}`;
    this.port = settings.port;
    /** The login that has `sudo -n`. */
    this.admin = `admin@${settings.name}`;
    /** A folder that goes with the Mac, with room for a test's files. */
    this.dir = dir;
    /** For `ssh -F` or `Include`. */
    this.sshConfig = join(dir, "ssh_config");
  }

  /** Hands a command line to the login shell, as `ssh mac COMMAND` does. */
  ssh(command, { user = this.user, input = "" } = {}) {
    return run("ssh", ["-F", this.sshConfig, "-l", user, this.name, command], { input });
  }

  /** Runs a script in /bin/sh over SSH, as the Mac's user unless `user` is "admin". */
  run(script, { user = this.user } = {}) {
    return this.ssh(evalStdin, { user, input: script });
  }

  /** Runs a script in /bin/sh as root, through the admin login. */
  root(script) {
    return this.ssh(`sudo -n -H ${evalStdin}`, { user: "admin", input: script });
  }

  /** Resolves when the Mac has booted. Under FileVault it then waits for `unlockDisk` or `login`. */
  async powerOn() {
    if (!this.#boot) {
      const boot = (this.#boot = new Boot(this.#disk, this.name));
      boot.ended.then(({ restart }) => {
        this.#boot = undefined;
        // The next call that needs the Mac reports a boot that failed.
        if (restart) this.powerOn().catch(() => {});
      });
    }
    await this.#boot.ready;
  }

  /** Shuts down cleanly or, with `hard`, kills every process at once. The disk is kept. */
  async powerOff({ hard = false } = {}) {
    while (this.#boot) await (hard ? this.#boot.pullPlug() : this.#boot.shutDown());
  }

  async reboot() {
    await this.powerOff();
    await this.powerOn();
  }

  /** The mains fail and return. Resolves with whether the Mac started again, which `pmset autorestart` decides. */
  async powerCut() {
    const restarts = /^ autorestart(atconnect)? +1$/m.test(await output(this.run("pmset -g")));
    await this.powerOff({ hard: true });
    if (restarts) await this.powerOn();
    return restarts;
  }

  /** The user logs in at the console, which unlocks FileVault too. */
  async login() {
    await this.#ask("login");
  }

  async logout() {
    await this.#ask("logout");
  }

  /** Gets past FileVault and leaves nobody logged in. */
  async unlockDisk() {
    await this.#ask("unlock_disk");
  }

  /** Kills the Mac and removes every trace of it. */
  async stop() {
    await this.powerOff({ hard: true });
    await this.#remove();
  }

  /** Changes options of `startMac`, at once. */
  set(changes) {
    const fixed = fixedSettings.find((name) => name in changes);
    if (fixed) throw new Error(`"${fixed}" can be given to startMac only.`);
    this.#settings = withChanges(this.#settings, changes);
    this.#disk.file("private/var/lab/settings", settingsText(this.#settings));
  }

  /** Starts the jobs whose StartCalendarInterval matches `date`, read as UTC. The clock stays as it is. */
  async calendarTime(date) {
    await this.#ask("calendar_time", epochSeconds(date));
  }

  /** Moves the clock that `date` and launchd read, and starts the jobs that are due then. */
  async setClock(date) {
    this.set({ clockOffset: epochSeconds(date) - epochSeconds(new Date()) });
    await this.calendarTime(date);
  }

  /** Every dialog that a command has opened, or would have opened had someone been logged in. */
  dialogs() {
    return readFileSync(this.#disk.path("private/var/lab/dialogs"), "utf8").split("\n").filter(Boolean);
  }

  /** Flips a job's switch in Login Items. Off unloads it; on allows it to be loaded again. */
  async setLoginItem(label, on) {
    const marker = `private/var/lab/login-items-off/${label}`;
    if (on) return rmSync(this.#disk.path(marker), { force: true });
    this.#disk.file(marker, "");
    await this.#ask("unload_everywhere", label);
  }

  /**
   * Allows something in Privacy & Security. The grant keeps the client's designated requirement as it is now.
   * @param {string} service As tccutil names it, such as "SystemPolicyAllFiles".
   * @param {string} client The path of an app or an executable on the Mac.
   */
  async grant(service, client) {
    await this.#person("decide", { service, client, allowed: true });
  }

  async deny(service, client) {
    await this.#person("decide", { service, client, allowed: false });
  }

  /** Whether macOS would now let the client use the service, which it does not when the grant is stale. */
  isAllowed(service, client) {
    return this.#person("is_allowed", { service, client });
  }

  /**
   * Writes an app bundle at `path` on the Mac, as its user. The same options give the same code.
   * @param {string} path
   * @param {AppOptions} options
   */
  async makeApp(path, options = {}) {
    await this.#person("make_app", { arch: this.#settings.arch, ...options, path });
  }

  /**
   * An app in a download, for a test to serve.
   * @param {AppOptions & { format?: "zip" | "dmg", name?: string }} options
   * @returns {Promise<Buffer>}
   */
  async makeArchive(options = {}) {
    return Buffer.from(await this.#person("make_archive", { arch: this.#settings.arch, ...options }), "base64");
  }

  /** Opens an app, which runs until it is killed or the user logs out. Resolves with its pid. */
  openApp(path) {
    return this.#ask("open_app", path);
  }

  async #person(action, options) {
    const command = `/System/Lab/system/person ${action} ${quote(JSON.stringify(options))}`;
    return JSON.parse(await output(this.run(command)));
  }

  async #ask(action, ...args) {
    if (!this.#boot) throw new Error(`${this.name} is not running.`);
    await this.#boot.ready;
    return this.#boot.ask(action, ...args);
  }
}

/**
 * @typedef {object} AppOptions
 * @property {"arm64" | "x64" | "universal"} [arch] The Mac's own by default.
 * @property {"notarized" | "developer-id" | "ad-hoc" | "ad-hoc-identifier" | "none"} [signature] "notarized" by default.
 * @property {string} [bundleId] "com.nousresearch.hermes" by default.
 * @property {string} [version] Another version is another build, with another cdhash.
 * @property {string} [teamId]
 * @property {Record<string, unknown>} [entitlements]
 */
