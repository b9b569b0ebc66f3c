// Taking samples, and printing them beside their targets.
import { hostsCpuCounter, machineCpuSeconds } from "./cpu.js";

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

/** Samples by name. With a lab, the machine's CPU time is split between its hosts and everything else. */
export class Samples {
  #runs = new Map();
  #hostsCpuSeconds;

  constructor(lab) {
    this.#hostsCpuSeconds = lab && hostsCpuCounter(lab);
  }

  add(name, sample) {
    this.#runs.set(name, [...(this.#runs.get(name) ?? []), sample]);
    console.error(`  ${name}: ${sample.seconds.toFixed(2)} s`);
  }

  /** Times some work, which may resolve with its peak `megabytes`. */
  async take(name, work) {
    const read = () => [performance.now() / 1000, machineCpuSeconds(), this.#hostsCpuSeconds?.()];
    const before = read();
    const { megabytes } = (await work()) ?? {};
    const [seconds, machine, hosts] = read().map((value, index) => value - before[index]);
    this.add(name, { seconds, hosts, controller: machine - (hosts || 0), megabytes });
  }

  /** Gives each contender a turn in every round, so that a slow spell of the machine hits them all. */
  async interleave(rounds, contenders, roundsOf = () => rounds) {
    for (let round = 0; round < rounds; round++) {
      for (const [name, work] of Object.entries(contenders)) {
        if (round < roundsOf(name)) await this.take(name, () => work(round));
      }
    }
  }

  #values(name, field) {
    return this.#runs.get(name).map((run) => run[field]);
  }

  seconds(name) {
    return median(this.#values(name, "seconds"));
  }

  peakMegabytes(name) {
    return Math.max(...this.#values(name, "megabytes"));
  }

  ratio(name, other) {
    return this.seconds(name) / this.seconds(other);
  }

  print(title) {
    const rows = [...this.#runs.keys()].map((name) => {
      const seconds = this.#values(name, "seconds");
      return {
        "": name,
        Runs: seconds.length,
        "Median s": figure(median(seconds)),
        "Range s": `${figure(Math.min(...seconds))} to ${figure(Math.max(...seconds))}`,
        "Controller CPU s": figure(median(this.#values(name, "controller"))),
        "Hosts' CPU s": figure(median(this.#values(name, "hosts"))),
        "Peak MB": figure(this.peakMegabytes(name)),
      };
    });
    printTable(title, rows);
  }
}

export const figure = (value) => (Number.isFinite(value) ? `${Number(value.toPrecision(3))}` : "");

export const atMost = (what, result, limit) => verdict(what, result, `at most ${limit}`, result <= limit);
export const atLeast = (what, result, limit) => verdict(what, result, `at least ${limit}`, result >= limit);

function verdict(what, result, target, isMet) {
  return { "": what, Result: figure(result), Target: target, Verdict: isMet ? "met" : "MISSED" };
}

/** In Markdown, without the columns that are empty. */
export function printTable(title, rows) {
  const columns = Object.keys(rows[0]).filter((column) => rows.some((row) => row[column] !== ""));
  const cells = [columns, ...rows.map((row) => columns.map((column) => `${row[column]}`))];
  const widths = columns.map((_, index) => Math.max(...cells.map((line) => line[index].length)));
  const [head, ...body] = cells.map(
    (line) => `| ${line.map((cell, index) => cell.padEnd(widths[index])).join(" | ")} |`,
  );
  const rule = `|${widths.map((width) => "-".repeat(width + 2)).join("|")}|`;
  console.log(["", title, "", head, rule, ...body].join("\n"));
}
