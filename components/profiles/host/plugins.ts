import * as z from "zod";
import { actionOf, causeOf, hostScript, namesIn, onMac, planEach } from "../../../src/converge/index.js";
import type { Host, Kind, Layout, Planning, Secrets, StagingStep } from "../../../src/converge/index.js";
import { ownerOf, probesWherever, whereNow } from "../../../src/converge/profile-location.js";
import { fingerprint } from "../../../src/hash.js";
import { sh } from "../../../src/shell.js";
import { installExports } from "../../hermes/host/steps.js";
import { lookUpPlugin } from "./catalog.js";
import { byProfile } from "./irreversible.js";

/** A whole repository at a commit, one folder of it at a tag, or what Hermes's catalog has under the plugin's name. */
export type Plugin =
  { git: string; commit: string; tag?: undefined } | Tagged | { catalog: true; commit: string; tag?: undefined };

interface Tagged {
  git: string;
  tag: string;
  folder: string;
  /** What the tag must name. Without it, the first install decides. */
  commit?: string;
}

type ByFolder<T> = Record<string, Record<string, T>>;

const fetchLimit = { timeoutMs: 5 * 60_000 };

const blankRepository = (layout: Layout): string => `${layout.root}/plugins/.blank`;

const describe = (path: string, layout: Layout): string =>
  `${sh`exists ${path}`} && (\n${hostScript("profiles/describe-plugin", { plugin: path, blank: blankRepository(layout) })})`;

/** Reading a host writes nothing, so every change to one that has plugins sees to it that this is there. */
const makeBlankRepository = (blank: string): string =>
  sh`[ -f ${blank}/HEAD ] || { mkdir -p ${blank}/refs && echo 'ref: refs/heads/none' >${blank}/HEAD; }`;

const stagedPath = (layout: Layout, folder: string, name: string): string =>
  `${layout.root}/plugins/${name}.${fingerprint(folder)}`;

declare module "../../../src/converge/declaration.js" {
  interface Items {
    plugins?: ByFolder<Plugin>;
  }
}

/** Plugins, each a checkout of one commit. The manifest records the commit, after its tag if it has one. */
export const plugins: Kind<ByFolder<Plugin>, ByFolder<string>> = {
  section: "plugins",
  irreversible: (applied) => byProfile("the plugins", applied),
  applied: z.record(z.string(), z.record(z.string(), z.string())),

  probes: (declared = {}, applied = {}, { layout }) =>
    namesIn(declared, applied).flatMap((folder) =>
      namesIn(declared[folder], applied[folder]).flatMap((name) => [
        { script: describe(stagedPath(layout, folder, name), layout) },
        ...probesWherever(folder, (place) => ({ script: describe(`${place}/plugins/${name}`, layout) })),
      ]),
    ),

  plan(declared = {}, applied = {}, planning) {
    if (planning.leaving && !planning.target.addOn) return undefined;
    const records = planEach(namesIn(declared, applied), (folder) =>
      planEach(namesIn(declared[folder], applied[folder]), (name) => {
        const [plugin, last] = [declared[folder]?.[name], applied[folder]?.[name]];
        return planPlugin(folder, name, plugin && settled(plugin, last), last, planning);
      }),
    );
    if (records) planning.plan.scripts.beforeStop.push(makeBlankRepository(blankRepository(planning.layout)));
    return records;
  },
};

/** A tag can be moved, so it stays pinned to the commit that it was installed at. */
function settled(plugin: Plugin, installed?: string): Plugin {
  if (plugin.commit || !installed || !isAt(plugin, installed)) return plugin;
  return { ...plugin, commit: installed.slice(-40) };
}

const pinOf = (plugin: Plugin): string =>
  ["catalog" in plugin ? "catalog" : plugin.tag, plugin.commit].filter(Boolean).join(" ");

function isAt(plugin: Plugin, found = ""): boolean {
  return pinOf(plugin) === (plugin.commit ? found : /^(\S+) [0-9a-f]{40}$/.exec(found)?.[1]);
}

/** Returns what is installed once the plan is carried out. */
function planPlugin(
  folder: string,
  name: string,
  plugin: Plugin | undefined,
  applied: string | undefined,
  { plan, observed, layout, secrets }: Planning,
): string | undefined {
  const parent = `${whereNow(folder, observed)}/plugins`;
  const [path, staged] = [`${parent}/${name}`, stagedPath(layout, folder, name)];
  const found = observed.output(describe(path, layout)).trim() || undefined;
  if (plugin) plan.claims.push(`${folder}/plugins/${name}`);
  if (plugin ? isAt(plugin, found) : !found) return found;

  plan.changes.push({
    kind: "plugin",
    item: path,
    ...ownerOf(folder),
    action: actionOf(plugin, found),
    cause: causeOf(applied, found),
    declared: plugin && pinOf(plugin),
    observed: found,
    at: plugin && ["plugins", folder, name, plugin.tag ? "tag" : "commit"],
  });
  plan.changedPaths.push(parent);
  // A plugin may keep data beside its code, so the old folder is set aside whole.
  if (found) plan.moves.push({ from: path, to: `${layout.saved}/plugin-${name}.${fingerprint([folder, Date.now()])}` });
  if (!plugin) return undefined;
  plan.moves.push({ from: staged, to: path });
  const ready = observed.output(describe(staged, layout)).trim();
  if (isAt(plugin, ready)) return ready;
  plan.steps.stage.push(fetch(name, plugin, staged, secrets));
  return pinOf(plugin);
}

function fetch(name: string, plugin: Plugin, staged: string, secrets: Secrets): StagingStep {
  const begin = (git: string): string => sh`
    export GIT_TERMINAL_PROMPT=0 GIT_DEFAULT_REF_FORMAT=files
    give_up() { rm -rf ${staged}; fail "$@"; }
    rm -rf ${staged} && mkdir -p ${staged} && cd ${staged}
    git init --quiet && git remote add -- origin ${git}`;
  async function scriptFor(host: Host): Promise<string> {
    const remedy = onMac(host.machine) ? "a person must run `xcode-select --install` on that Mac" : "install it";
    await host.run(
      "looking for git",
      sh`has_git || fail ${`plugin ${name} needs git, which the host lacks: ${remedy}`}`,
    );
    if (plugin.tag !== undefined) {
      return begin(plugin.git) + checkOutFolder(plugin, `refs/tags/${plugin.tag}`, `tag ${plugin.tag}`);
    }
    if (!("catalog" in plugin)) return begin(plugin.git) + checkOutCommit(plugin.commit);
    const exports = installExports(host.target.release, secrets);
    const source = { ...(await lookUpPlugin(host, name, exports)), tag: "catalog", commit: plugin.commit };
    return exports.join("\n") + begin(source.git) + checkOutFolder(source, plugin.commit, `commit ${plugin.commit}`);
  }
  const doing = `fetching plugin ${name}`;
  return { makes: staged, doing, run: async (host) => void (await host.run(doing, await scriptFor(host), fetchLimit)) };
}

const checkOutCommit = (commit: string): string => sh`
  git fetch --quiet --depth 1 origin ${commit} </dev/null || git fetch --quiet --tags origin </dev/null
  git checkout --quiet --detach ${commit} --
  [ -f plugin.yaml ] || [ -f plugin.yml ] || give_up "that commit has no plugin.yaml at its top, so Hermes would not load it"`;

/** The folder becomes a small repository of its own, which shows edits, and notes where its one commit came from. */
const checkOutFolder = ({ git, tag, folder, commit = "" }: Tagged, ref: string, what: string): string => sh`
  tag=${tag} what=${what} folder=${folder} pinned=${commit}
  git fetch --quiet --depth 1 --filter=blob:none origin ${ref} </dev/null ||
    give_up "$what could not be fetched from" ${git}
  commit=$(git rev-parse 'FETCH_HEAD^{commit}')
  [ "$commit" = "\${pinned:-$commit}" ] ||
    give_up "$what names commit $commit, not $pinned. If you trust that one, declare it as the commit."
  git read-tree --reset -u "$commit:$folder" </dev/null || give_up "$folder could not be read at $what"
  [ -f plugin.yaml ] || [ -f plugin.yml ] || [ -f plugin.json ] || give_up "at $what, $folder holds no plugin"
  rm -rf .git
  git init --quiet
  git add --all --force
  copy=$(git -c user.name=hermes-fleet -c user.email=hermes-fleet@localhost commit-tree -m "$tag" "$(git write-tree)")
  git update-ref HEAD "$copy"
  git config --local "pin.$copy.source" "$tag $commit"`;
