// A lab host that can be stopped at any step, and struck there. The product knows nothing of this.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { output } from "../lab/index.js";

const checkpoint = readFileSync(new URL("checkpoint.sh", import.meta.url), "utf8");
/** Every change on a host goes through one of these, and every reading of its files through `stat`. */
const stepCommands = "mv ln rm mkdir chmod sync stat systemctl loginctl";
const roomyDisk = "size=16g";

export class Victim {
  #sockets = new Set();

  /** A host with a `smallDisk` has its home in memory, where it can be filled, but would not outlast a reboot. */
  static async prepare(host, { smallDisk }) {
    const victim = Object.assign(new Victim(), { host, name: host.name, smallDisk });
    await victim.root(`cat >/usr/local/bin/checkpoint <<'END'\n${checkpoint}END
      chmod 755 /usr/local/bin/checkpoint
      for name in ${stepCommands}; do ln -s checkpoint /usr/local/bin/$name; done`);
    if (smallDisk) {
      await victim.root(`mkdir /tmp/home && cd /home/agent && cp -a .ssh .config .gitconfig /tmp/home && cd /
        mount -t tmpfs -o ${roomyDisk},mode=755 home /home/agent && cp -a /tmp/home/. /home/agent && chown agent: /home/agent`);
    }
    await victim.#startProxy();
    return victim;
  }

  async root(script) {
    return (await output(this.host.root(`set -e\n${script}`))).trim();
  }

  /** Runs as the agent, with no login. */
  agent(script) {
    const environment = "HOME=/home/agent XDG_RUNTIME_DIR=/run/user/$(id -u agent)";
    return this.root(
      `cd /home/agent\nsetpriv --reuid agent --regid agent --clear-groups env ${environment} bash -e <<'END'\n${script}\nEND`,
    );
  }

  get sshConfig() {
    return `Host ${this.name}\n  HostName 127.0.0.1\n  Port ${this.proxy.address().port}\n  HostKeyAlias ${this.name}\n`;
  }

  /**
   * Step 0 never comes, and only counts; "confirmed" is the first after the confirming rename. `reached` resolves with
   * the command at that step, or "" once disarmed.
   */
  async arm(step) {
    await this.root(`rm -rf /run/faults; mkdir -m 777 /run/faults; cd /run/faults
      mkfifo -m 666 reached; install -m 666 /dev/null steps; echo ${step} >target`);
    this.reached = this.host.root("cat /run/faults/reached").then(({ stdout }) => stdout.trim());
  }

  /** Lets the step go on. Returns how many steps there have been. */
  async disarm() {
    const script = "cd /run/faults 2>/dev/null || exit 0; rm -f target; : <>reached; wc -l <steps";
    return Number(await this.root(script));
  }

  cutConnection() {
    for (const socket of this.#sockets) socket.resetAndDestroy();
  }

  async reboot() {
    await this.host.powerOff({ hard: true });
    await this.host.powerOn();
  }

  fillDisk() {
    return this
      .root(`mount --options-mode ignore -o remount,size=$(($(df -k --output=used /home/agent | tail -n1) + 64))k /home/agent
      head -c 1M /dev/zero >/home/agent/filler 2>/dev/null || true`);
  }

  async freeDisk() {
    if (this.smallDisk)
      await this.root(`rm -f /home/agent/filler; mount --options-mode ignore -o remount,${roomyDisk} /home/agent`);
  }

  close() {
    this.proxy.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  async #startProxy() {
    this.proxy = createServer({ noDelay: true }, (near) => {
      const far = connect({ host: this.host.address, port: 22, noDelay: true });
      for (const [from, to] of [
        [near, far],
        [far, near],
      ]) {
        this.#sockets.add(from);
        from.on("error", () => {}).on("close", () => (this.#sockets.delete(from), to.destroy()));
        from.pipe(to);
      }
    });
    await once(this.proxy.listen(0, "127.0.0.1"), "listening");
  }
}
