import { inWaves } from "../../../components/rollout/render.js";
import { restart } from "../../operations/recover/start.js";
import { hasFailed, recoverEach, reportOf, selectAndAsk, type Recovered, type RecoverOptions } from "../recovering.js";
import type { Report } from "../run.js";

export async function run(options: RecoverOptions): Promise<Report> {
  const selection = await selectAndAsk("restart", options);
  const members = selection.hosts.map((host) => ({ ...host, waveSize: host.spec.rollout.waveSize }));
  const waves = [members.filter(({ spec }) => spec.canary), ...inWaves(members.filter(({ spec }) => !spec.canary))];

  const results: Recovered[] = [];
  for (const hosts of waves) {
    if (!results.some(hasFailed)) results.push(...(await recoverEach({ ...selection, hosts }, options, restart)));
    else results.push(...hosts.map(({ name }): Recovered => ({ host: name, status: "not tried", notes: [] })));
  }
  return reportOf(results);
}
