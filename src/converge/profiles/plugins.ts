import { z } from "zod";
import { fingerprint } from "../../hash.js";
import { sh } from "../../shell.js";
import { namesIn, type Kind, type Planning } from "../kinds/kind.js";
import type { Layout } from "../layout.js";
import { actionOf, causeOf, type Step } from "../plan.js";
import { ownerOf, probesWherever, whereNow } from "./whereabouts.js";

export interface Plugin {
  git: string;
  commit: string;
}

type ByFolder<T> = Record<string, Record<string, T>>;

const fetchLimit = { timeoutMs: 5 * 60_000 };

// Files that git does not track are the plugin's own data. Without a checkout, git is not started: a Mac may lack it.
const describe = (path: string): string => sh`(
  exists ${path} || exit
  export GIT_OPTIONAL_LOCKS=0
  if [ -d ${path}/.git ] && commit=$(git -C ${path} rev-parse HEAD) && edits=$(git -C ${path} status --porcelain -uno); then
    echo "$commit\${edits:+, edited}"
  else
    echo "no known commit"
  fi )`;

const stagedPath = (layout: Layout, folder: string, name: string): string =>
  `${layout.root}/plugins/${name}.${fingerprint(folder)}`;

/** Plugins, each a checkout of one commit. The manifest records the commit. */
export const plugins: Kind<ByFolder<Plugin>, ByFolder<string>> = {
  applied: z.record(z.string(), z.record(z.string(), z.string())),

  probes: (declared = {}, applied = {}, { layout }) =>
    namesIn(declared, applied).flatMap((folder) =>
      namesIn(declared[folder], applied[folder]).flatMap((name) => [
        { script: describe(stagedPath(layout, folder, name)) },
        ...probesWherever(folder, (place) => ({ script: describe(`${place}/plugins/${name}`) })),
      ]),
    ),

  plan(declared = {}, applied = {}, planning) {
    if (planning.leaving) return undefined;
    const records: ByFolder<string> = {};
    for (const folder of namesIn(declared, applied)) {
      for (const name of namesIn(declared[folder], applied[folder])) {
        const plugin = declared[folder]?.[name];
        planPlugin(folder, name, plugin, applied[folder]?.[name], planning);
        if (plugin) (records[folder] ??= {})[name] = plugin.commit;
      }
    }
    return Object.keys(records).length > 0 ? records : undefined;
  },
};

function planPlugin(
  folder: string,
  name: string,
  plugin: Plugin | undefined,
  applied: string | undefined,
  { plan, observed, layout }: Planning,
): void {
  const parent = `${whereNow(folder, observed)}/plugins`;
  const [path, staged] = [`${parent}/${name}`, stagedPath(layout, folder, name)];
  const found = observed.output(describe(path)).trim() || undefined;
  if (plugin) plan.claims.push(`${folder}/plugins/${name}`);
  if (found === plugin?.commit) return;

  plan.changes.push({
    kind: "plugin",
    item: path,
    ...ownerOf(folder),
    action: actionOf(plugin, found),
    cause: causeOf(applied, found),
    declared: plugin?.commit,
    observed: found,
    at: plugin && ["plugins", folder, name, "commit"],
  });
  plan.changedPaths.add(parent);
  // A plugin may keep data beside its code, so the old folder is set aside whole.
  if (found) plan.moves.push({ from: path, to: `${layout.saved}/plugin-${name}.${fingerprint([folder, Date.now()])}` });
  if (!plugin) return;
  if (observed.output(describe(staged)).trim() !== plugin.commit) plan.stage.push(fetch(name, plugin, staged));
  plan.moves.push({ from: staged, to: path });
}

function fetch(name: string, { git, commit }: Plugin, staged: string): Step {
  const doing = `fetching plugin ${name}`;
  const script = sh`
    export GIT_TERMINAL_PROMPT=0
    rm -rf ${staged} && mkdir -p ${staged} && cd ${staged}
    git init --quiet && git remote add -- origin ${git}
    git fetch --quiet --depth 1 origin ${commit} </dev/null || git fetch --quiet --tags origin </dev/null
    git checkout --quiet --detach ${commit} --
    if [ ! -f plugin.yaml ] && [ ! -f plugin.yml ]; then
      rm -rf ${staged}
      fail "that commit has no plugin.yaml at its top, so Hermes would not load it"
    fi`;
  return { doing, run: async (host) => void (await host.run(doing, script, fetchLimit)) };
}
