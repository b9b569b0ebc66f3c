import { restart } from "../../operations/recover/start.js";
import { showProgress } from "../progress.js";
import { hasFailed, recoverEach, reportOf, selectAndAsk, type Recovered, type RecoverOptions } from "../recovering.js";
import type { Report } from "../run.js";
import { waitsIn, wavesOf } from "../waves.js";

export async function run(options: RecoverOptions): Promise<Report> {
  const selection = await selectAndAsk("restart", options);
  const waves = wavesOf(selection.hosts);
  const done = new Set<string>();
  const names = selection.hosts.map(({ name }) => name);
  const progress = await showProgress(names, () => waitsIn(waves, done), options.json);
  const end = (host: string, status?: string): void => {
    done.add(host);
    progress.end(host, status);
  };

  const results: Recovered[] = [];
  try {
    for (const { hosts } of waves) {
      if (results.some(hasFailed)) {
        results.push(...hosts.map(({ name }): Recovered => ({ host: name, status: "not tried", notes: [] })));
      } else {
        results.push(...(await recoverEach({ ...selection, hosts }, options, restart, { ...progress, end })));
      }
    }
  } finally {
    await progress.finish();
  }
  return reportOf(results);
}
