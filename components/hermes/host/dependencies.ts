// Hermes's package manager rebuilds its venv at start whenever the release, the extras or the enabled plugins have
// changed. We have it build beforehand, while the gateway still serves, so that a restart downloads nothing.
import { runWithRetries } from "../../../src/converge/index.js";
import type { Host, Kind, Planning, Release, Write } from "../../../src/converge/index.js";
import { formatOf } from "../../../src/formats/index.js";
import { mirrorAdvice, packageName, packagesPlugin } from "../../../src/hermes/packages.js";
import { sh } from "../../../src/shell.js";
import { templateSource } from "../../../src/templates.js";
import { inBuildSandbox } from "../../sandbox/host/run.js";
import { noteAddedPackages } from "./added-packages.js";
import { readReleases, releaseFor, releaseProbes, type Installed } from "./installed.js";
import type { AppliedRelease } from "./release.js";
import { selectionPath } from "./selection.js";
import { installExports, installTools } from "./steps.js";

interface Job {
  release: Installed;
  home: string;
  /** Its moves and writes say which plugins will be enabled. */
  plan: Planning["earlier"];
  declared?: Release;
  exports?: string[];
  goingBack?: boolean;
}

const agentFolder = "(profiles/[^/]+/)?";
const configFile = new RegExp(`^${agentFolder}config\\.yaml$`);
const pluginFile = new RegExp(`^(${agentFolder}plugins/|profiles/\\.deleted/)`);
const selectingKeys = ["plugins.enabled", "plugins.disabled", "memory.provider"];

const within = (home: string, path: string): string => (path.startsWith(`${home}/`) ? path.slice(home.length + 1) : "");

/** Whether the plan may change which plugins are enabled, or what they depend on. */
export function changesPlugins({ changes, moves, writes }: Planning["earlier"], home: string): boolean {
  const selects = (key = ""): boolean => selectingKeys.some((one) => key.startsWith(one) || one.startsWith(`${key}.`));
  return (
    moves.some(({ from, to }) => within(home, from) || within(home, to)) ||
    writes.some(({ path }) => pluginFile.test(within(home, path))) ||
    changes.some(({ kind, item, key }) => kind === "keys" && item.endsWith("/config.yaml") && selects(key))
  );
}

/** It comes after every kind that can switch a plugin on. */
export const dependencies: Kind<Release> = {
  section: "release",

  async plan(declared, _applied, planning) {
    const { plan, earlier, layout, secrets, replacesData, manifests, lookFurther } = planning;
    // A scope that only adds to an agent declares no release.
    const home = declared?.hermesHome ?? manifests.others.map(({ applied }) => applied.release?.home).find(Boolean);
    if (!home || !(replacesData || earlier.changedPaths.includes(layout.current) || changesPlugins(earlier, home)))
      return;
    const releases = readReleases(layout, await lookFurther(releaseProbes(layout)));
    const [release, current] = [releaseFor(declared, releases), releases.current];
    if (current && declared && (release !== current || current.stateKey)) {
      await noteAddedPackages(current, declared, planning);
    }
    if (!release?.stateKey) return;

    plan.steps.checks.push({
      doing: "installing Hermes's dependencies",
      run: (host) =>
        prepare(host, { release, home, plan: earlier, declared, exports: installExports(declared, secrets) }),
    });
    // The plan that is swapped in is made after that step, and so finds what it chose.
    if (release === current) plan.writes.push(...(await selectionWrite({ release, home }, planning)));
  },
};

/** For a rollback, whose plan is made only once. It finds the venv that served before, and so needs no network. */
export async function reselectDependencies(
  host: Host,
  applied: AppliedRelease | undefined,
  planning: Pick<Planning, "plan" | "observed" | "layout" | "lookFurther">,
): Promise<void> {
  const { plan, observed } = planning;
  const { all, current } = readReleases(host.layout, observed);
  const [release, home] = [all.find(({ folder }) => folder === applied?.folder), applied?.home];
  if (!release?.stateKey || !home || (release === current && !changesPlugins(plan, home))) return;
  host.progress("choosing Hermes's dependencies");
  await prepare(host, { release, home, plan, goingBack: true });
  if (release === current) plan.writes.push(...(await selectionWrite({ release, home }, planning)));
}

async function selectionWrite(
  job: Pick<Job, "release" | "home">,
  { layout, lookFurther }: Pick<Planning, "layout" | "lookFurther">,
): Promise<Write[]> {
  const { folder, stateKey = "" } = job.release;
  const chosen = selectionPath(`${layout.releases}/${folder}`, stateKey);
  const content = (await lookFurther([{ file: chosen }])).file(chosen)?.bytes;
  return content ? [{ path: selectionPath(job.home, stateKey), content }] : [];
}

async function prepare(host: Host, { release, home, plan, declared, exports = [], goingBack }: Job): Promise<void> {
  const { layout, machine } = host;
  const folder = `${layout.releases}/${release.folder}`;
  const request = {
    release: folder,
    current: layout.current,
    home,
    moves: plan.moves,
    writes: Object.fromEntries(plan.writes.flatMap((write) => plannedContent(write, home))),
    extras: declared?.extras ?? [],
    modules: declared?.modules ?? [],
    packages: declared?.options?.packages?.map(packageName) ?? [],
    goingBack: Boolean(goingBack),
    packagesPlugin,
    mirrorAdvice,
  };
  const build = sh`${folder}/python -I -c ${templateSource("hermes/dependencies.py")}`;
  const program = sh`
    set_up_tools
    follow_package_mirror
    export HERMES_HOME=${folder} HERMES_RUNTIME_DIR=${folder}/tools
    printf %s ${JSON.stringify(request)} |`;
  const script = [...exports, installTools(machine), program, `${inBuildSandbox(host.target, folder, build)} >&2`].join(
    "\n",
  );
  await runWithRetries(host, "installing Hermes's dependencies", script);
}

/** What the package manager would read of a write, in base64. Of a config that is only the choice of plugins. */
function plannedContent({ path, content, link }: Write, home: string): [string, string | null][] {
  const inner = within(home, path);
  if (link !== undefined || !(configFile.test(inner) || pluginFile.test(inner))) return [];
  if (content === undefined) return [[path, null]];
  if (!configFile.test(inner)) return [[path, Buffer.from(content).toString("base64")]];
  const config = formatOf(path).parse(Buffer.from(content));
  const [enabled, disabled, provider] = selectingKeys.map((key) => config.get(key));
  const choice = JSON.stringify({ plugins: { enabled, disabled }, memory: { provider } });
  return [[path, Buffer.from(choice).toString("base64")]];
}
