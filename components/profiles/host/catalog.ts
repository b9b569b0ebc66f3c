// Hermes's catalog of plugins, as the release that is about to serve knows it.
import * as z from "zod";
import { observe, type Host } from "../../../src/converge/index.js";
import { FleetError } from "../../../src/errors.js";
import { sh } from "../../../src/shell.js";
import { readReleases, releaseFor, releaseProbes } from "../../hermes/host/installed.js";
import { inBuildSandbox } from "../../sandbox/host/run.js";

const searchSchema = z.object({
  results: z.array(z.object({ name: z.string(), repo: z.string(), subdir: z.string() })),
});

/** Where a plugin's code is. The catalog's own commit is not used, since that moves with the catalog. */
export async function lookUpPlugin(
  host: Host,
  name: string,
  exports: string[],
): Promise<{ git: string; folder: string }> {
  const { layout, target } = host;
  const release = releaseFor(target.release, readReleases(layout, await observe(host, releaseProbes(layout))));
  if (!release?.stateKey) {
    throw new FleetError(
      `plugin ${name} is from Hermes's catalog, and this release has none.`,
      "give its git address.",
    );
  }
  const folder = `${layout.releases}/${release.folder}`;
  const plugins = sh`env HERMES_HOME=${folder} HERMES_DISABLE_LAZY_INSTALLS=1 NO_COLOR=1 COLUMNS=500 ${folder}/hermes plugins`;
  const ask = (...words: string[]): Promise<string> =>
    host.run(
      `looking up plugin ${name}`,
      [...exports, `${inBuildSandbox(target, folder, `${plugins} ${sh`${words}`}`)} </dev/null`].join("\n"),
    );

  const { results } = searchSchema.parse(JSON.parse(await ask("search", "--json", name)));
  const entry = results.find((one) => one.name === name);
  if (!entry) {
    throw new FleetError(`Hermes's catalog has no plugin ${name}.`, "`hermes plugins search` lists those that it has.");
  }
  const [, reason] = /REMOVED from catalog: (.*)/.exec(await ask("info", name)) ?? [];
  if (reason)
    throw new FleetError(`plugin ${name} was removed from Hermes's catalog: ${reason}`, "remove it here too.");
  return { git: entry.repo, folder: entry.subdir };
}
