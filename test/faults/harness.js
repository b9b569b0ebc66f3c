// Interrupts changes at chosen steps, many hosts at a time, and checks what each host is left with.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect } from "vitest";
import { exits } from "../support/fleet.js";
import { scenarios, stateOf } from "./scenarios.js";
import { Victim } from "./victim.js";

const strikes = {
  "cut connection": (victim) => victim.cutConnection(),
  reboot: (victim) => victim.reboot(),
  "full disk": (victim) => victim.fillDisk(),
};

export class Harness {
  /** Every fault that was struck: its scenario, kind, step and command, and whether the host ended old or new. */
  struck = [];
  #generation = 0;
  #stepsOf = {};

  /** Takes over a fleet from `useFleet`, but for its last `spare` hosts. Every third is for full disks, and the others take turns. */
  static async on({ lab, project }, seed, spare = 0) {
    const spares = lab.hosts.slice(lab.hosts.length - spare);
    for (const { name } of spares) delete project.inventory.hosts[name];
    const victims = await Promise.all(
      lab.hosts
        .filter((host) => !spares.includes(host))
        .map((host, index) => Victim.prepare(host, { smallDisk: index % 3 === 2 })),
    );
    project.write(
      "ssh_config",
      victims.map(({ sshConfig }) => sshConfig).join("") + readFileSync(lab.sshConfig, "utf8"),
    );
    project.declare({ ...project.inventory, sshConfig: join(project.root, "ssh_config") });
    return Object.assign(new Harness(), { project, victims, spares, seed });
  }

  /** Runs a scenario with no fault, to count its steps. */
  async rehearse(name) {
    const { start, recovery } = await scenarios[name](this, ++this.#generation);
    await Promise.all(this.victims.map((victim) => victim.arm(0)));
    for (const { finished } of start()) await exits(0, finished);
    this.#stepsOf[name] = Math.min(...(await Promise.all(this.victims.map((victim) => victim.disarm()))));
    if (recovery) await this.#expectRecovery(false, recovery);
    return this.#stepsOf[name];
  }

  /** One run of a scenario, in which every host meets a fault at a step of its own, or all at `step`. */
  async round(name, { killController, step }) {
    const generation = ++this.#generation;
    const change = await scenarios[name](this, generation);
    const steps = step ? this.victims.map(() => step) : this.#spread(this.#stepsOf[name], generation);
    const faults = this.victims.map((victim, index) => {
      const own = victim.smallDisk ? "full disk" : (index + generation) % 2 ? "reboot" : "cut connection";
      return { victim, scenario: name, kind: killController ? "killed controller" : own, step: steps[index] };
    });
    await Promise.all(faults.map(({ victim, step }) => victim.arm(step)));

    const runs = change.start();
    const ended = Promise.all(runs.map(({ finished }) => finished));
    await (killController
      ? this.#killWhenAllWait(faults, runs, ended)
      : Promise.all(faults.map((fault) => this.#strike(fault, ended))));
    const said = (await ended).map(({ output }) => output).join("");
    await Promise.all(this.victims.map(async (victim) => (await victim.disarm(), victim.freeDisk())));

    await Promise.all(faults.map((fault) => this.#expectWhole(fault, change, said)));
    await change.check?.();
    await this.#expectTruthfulDrift(faults, change.drift);
    await this.#expectRecovery(killController, change.recovery);
    this.struck.push(...faults.filter(({ command }) => command).map(({ victim: _, ...fault }) => fault));
  }

  close() {
    for (const victim of this.victims) victim.close();
  }

  /** One seeded step from each equal slice of the scenario, so that a round covers its whole length. */
  #spread(count, generation) {
    const { length } = this.victims;
    const chances = fc.sample(fc.noBias(fc.integer({ min: 0, max: 999 })), {
      seed: this.seed + generation,
      numRuns: length,
    });
    return chances.map(
      (chance, index) => 1 + Math.floor((count * (((index + generation) % length) + chance / 1000)) / length),
    );
  }

  async #strike(fault, ended) {
    fault.command = await Promise.race([fault.victim.reached, ended.then(() => "")]);
    if (!fault.command) return;
    await strikes[fault.kind](fault.victim);
    await fault.victim.disarm();
  }

  async #killWhenAllWait(faults, runs, ended) {
    const arrivals = faults.map(async (fault) => (fault.command = await fault.victim.reached));
    // A host that takes fewer steps than in the rehearsal never arrives, and must not outwait the others' deadlines.
    await Promise.race([
      Promise.all(arrivals),
      ended,
      Promise.race(arrivals).then(() => sleep(40_000, 0, { ref: false })),
    ]);
    for (const { child } of runs) if (child.exitCode === null) process.kill(-child.pid, "SIGKILL");
    await ended;
  }

  async #expectWhole(fault, { before, after, unrecorded }, said) {
    const { victim, scenario, kind, step, command } = fault;
    const verdict = async () => {
      const state = await stateOf(victim).catch((error) => error.message);
      const isUnrecorded = kind === "full disk" && isDeepStrictEqual(state, unrecorded?.state);
      if (isUnrecorded && said.includes(unrecorded.said)) return "unrecorded";
      return isDeepStrictEqual(state, before) ? "old" : isDeepStrictEqual(state, after) ? "new" : JSON.stringify(state);
    };
    const message = `${victim.name}: ${kind} at step ${step} (${command}) of a ${scenario}. The controller said:\n${said}`;
    // The script that was waiting at the step runs on after the fault, so the state counts once it has ended.
    await expect
      .poll(() => victim.root("pgrep -u agent -c -x 'sh|checkpoint' || true"), {
        timeout: 90_000,
        interval: 500,
        message,
      })
      .toBe("0");
    await expect
      .poll(async () => (fault.ended = await verdict()), { timeout: 90_000, interval: 500, message })
      .toMatch(/^(old|new|unrecorded)$/);
    expect(await victim.agent(`grep -rlx ${before.memory} .hermes* | wc -l`), message).not.toBe("0");
  }

  async #expectTruthfulDrift(faults, verdicts = { old: "drifted", new: "clean" }) {
    const { hosts } = await this.project.json("drift");
    for (const { victim, ended } of faults) {
      const expected = verdicts[ended] ?? "drifted";
      expect(hosts[victim.name].status, JSON.stringify(hosts[victim.name])).toBe(expected);
    }
  }

  async #expectRecovery(wasKilled, commands = []) {
    if (wasKilled) await exits(0, this.project.fleet("unlock"));
    for (const command of commands) await exits(0, this.project.fleet(command));
    await exits(0, this.project.fleet("up", "--yes"));
    await exits(0, this.project.fleet("drift"));
  }
}
