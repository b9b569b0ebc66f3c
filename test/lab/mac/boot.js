import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { labFolder } from "./programs.js";

const RESTART_STATUS = 129;

/** One run of a Mac, from power on to power off. launchd ends when our pipe to it closes, and takes the rest along. */
export class Boot {
  #child;
  #waiting = new Map();
  #requests = 0;

  constructor(disk, name) {
    const args = ["-IBS", `${labFolder}system/boot.py`, disk.root, `${name}.local`, JSON.stringify(disk.binds)];
    const child = (this.#child = spawn("/usr/bin/python3", args, { env: {}, detached: true }));
    child.stdin.on("error", () => {}); // `ended` tells of a Mac that has gone.
    createInterface(child.stdout).on("line", (line) => {
      const answer = JSON.parse(line);
      this.#waiting.get(answer.id)(answer);
    });
    /** @type {Promise<{ restart: boolean, errors: string }>} */
    this.ended = Promise.all([text(child.stderr), once(child, "close")]).then(([errors, [status]]) => {
      return { restart: status === RESTART_STATUS, errors };
    });
    this.ready = this.#answer("boot");
  }

  /** Calls a method of the Mac in system/launchd/mac.py. */
  ask(action, ...args) {
    const id = this.#requests++;
    this.#send(id, action, args);
    return this.#answer(id);
  }

  async shutDown() {
    this.#send("shutdown", "shut_down", []);
    await this.ended;
  }

  async pullPlug() {
    this.#child.stdin.end();
    await this.ended;
  }

  #send(id, action, args) {
    this.#child.stdin.write(`${JSON.stringify({ id, action, arguments: args })}\n`);
  }

  async #answer(id) {
    const { result, error } = await Promise.race([
      new Promise((resolve) => this.#waiting.set(id, resolve)),
      this.ended.then(({ errors }) => ({ error: `it went off.\n${errors}` })),
    ]);
    if (error) throw new Error(`The simulated Mac failed: ${error}`);
    return result;
  }
}
