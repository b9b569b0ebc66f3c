// Taking samples, and printing them beside their targets.
import { usageOf } from "./usage.js";

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

/** Samples by name. With a lab, each has the CPU time of the hosts and of the controller. */
export class Samples {
  #runs = new Map();
  #lab;

  constructor(lab) {
    this.#lab = lab;
  }

  add(name, sample) {
    this.#runs.set(name, [...(this.#runs.get(name) ?? []), sample]);
    console.error(`  ${name}: ${sample.seconds.toFixed(2)} s`);
  }

  /** Times some work, which may resolve with its peak `megabytes`. */
  async take(name, work) {
    if (this.#lab) return this.add(name, await usageOf(this.#lab, work));
    const start = performance.now();
    await work();
    this.add(name, { seconds: (performance.now() - start) / 1000 });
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

  /** The median, by the clock or, with "controller" or "hosts", of CPU time. */
  seconds(name, field = "seconds") {
    return median(this.#values(name, field));
  }

  peakMegabytes(name) {
    return Math.max(...this.#values(name, "megabytes"));
  }

  ratio(name, other, field) {
    return this.seconds(name, field) / this.seconds(other, field);
  }

  print(title) {
    const rows = [...this.#runs.keys()].map((name) => {
      const seconds = this.#values(name, "seconds");
      return {
        "": name,
        Runs: seconds.length,
        "Median s": figure(median(seconds)),
        "Range s": `${figure(Math.min(...seconds))} to ${figure(Math.max(...seconds))}`,
        "Controller CPU s": figure(this.seconds(name, "controller")),
        "Hosts' CPU s": figure(this.seconds(name, "hosts")),
        "Peak MB": figure(this.peakMegabytes(name)),
      };
    });
    printTable(title, rows);
  }
}

export const figure = (value) => (Number.isFinite(value) ? `${Number(value.toPrecision(3))}` : "");

export const atMost = (what, result, limit) => verdict(what, result, `at most ${limit}`, result <= limit);
export const atLeast = (what, result, limit) => verdict(what, result, `at least ${limit}`, result >= limit);
export const withoutTarget = (what, result) => ({ "": what, Result: figure(result), Target: "", Verdict: "" });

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
