import { posix } from "node:path";
import * as z from "zod";
import { actionOf, onMac, type Kind, type Planning, type Release } from "../../../src/converge/index.js";
import { FleetError } from "../../../src/errors.js";
import { profileAt } from "../../../src/hermes/profile-folders.js";
import { dockerProbes, requireDocker } from "./docker-daemon.js";
import {
  describeOptions,
  describeRelease,
  readReleases,
  releaseProbes,
  satisfies,
  type Installed,
  type Releases,
} from "./installed.js";
import { developerToolsProbes, pythonWarning, requireDeveloperTools } from "./mac.js";
import { compareSelection, selectionProbes } from "./selection.js";
import { install, migrate, migrateInSwap, prune } from "./steps.js";
import { planSystemPackages } from "./system-packages.js";

const appliedRelease = z.object({
  folder: z.string(),
  description: z.string(),
  /** Kept on disk, so that going back needs no network. */
  previous: z.string().optional(),
  /** The Hermes home, while that holds a package manager's record of a release. */
  home: z.string().optional(),
});
export type AppliedRelease = z.infer<typeof appliedRelease>;

const label = { kind: "release", item: "hermes" };

declare module "../../../src/converge/declaration.js" {
  interface Applied {
    release?: AppliedRelease;
  }
}

/** Hermes's code: a folder per release, and a link to the one in use. */
export const release: Kind<Release, AppliedRelease> = {
  section: "release",
  applied: appliedRelease,

  probes: (declared, applied, { layout, machine }) => [
    ...(declared || applied ? releaseProbes(layout) : []),
    ...(declared
      ? [...developerToolsProbes(declared, machine), ...dockerProbes(declared), ...selectionProbes(declared, layout)]
      : []),
  ],

  async plan(declared, applied, planning) {
    if (!declared && !applied) return undefined;
    const { plan, layout, observed, machine } = planning;
    const releases = readReleases(layout, observed);
    const { current } = releases;
    if (!declared) return planRemoval(releases, applied, planning);

    requireDocker(declared, planning);
    const description = describeRelease(declared);
    const previousTo = ({ folder }: Installed): string | undefined =>
      applied?.folder === folder ? applied.previous : applied?.folder;
    const home = releases.all.some(({ hasOwnTools }) => hasOwnTools) ? declared.hermesHome : undefined;
    if (current && satisfies(current, declared)) {
      compareSelection(declared, current, planning);
      return { folder: current.folder, description, previous: previousTo(current), home };
    }

    report(declared, applied, releases, planning);
    plan.changedPaths.push(layout.current);
    const next = releases.all.find((installed) => satisfies(installed, declared));
    const warning = onMac(machine) && pythonWarning(declared, current, next);
    if (warning) plan.notes.push(warning);
    if (!next) {
      requireDeveloperTools(declared, planning);
      if (current?.version !== declared.version)
        noteRewrites(configsIn(planning), `if Hermes ${declared.version} finds it out of date, `, planning);
      await planSystemPackages(declared, planning);
      plan.steps.stage.push(install(declared, planning));
      return applied;
    }

    const path = `${layout.releases}/${next.folder}`;
    const previous = previousTo(next);
    plan.writes.push({ path: layout.current, link: path });
    planMigration(declared, path, next.configSchema, current?.configSchema, planning);
    if (releases.all.length > 2) plan.steps.tidy.push(prune([next.folder, previous ?? []].flat(), home));
    return { folder: next.folder, description, previous, home };
  },

  pathsChanged(before, after, { layout }) {
    const sound = { folder: "", runnable: true, hasOwnTools: false };
    const stays =
      before && after ? satisfies({ ...before, ...sound, options: describeOptions(before) }, after) : before === after;
    return stays ? [] : [layout.current];
  },
};

function report(
  declared: Release,
  applied: AppliedRelease | undefined,
  releases: Releases,
  { plan, redactor }: Planning,
): void {
  const { current, currentPath } = releases;
  const wanted = describeRelease(declared);
  const found = current ? `${describeRelease(current)}${current.runnable ? "" : ", damaged"}` : currentPath;
  const cause = applied && applied.description !== found ? "edited" : "pending";
  if (current && found === wanted) {
    const options = describeOptions(declared);
    const difference =
      options !== current.options
        ? { key: "options", declared: options, observed: current.options }
        : current.hasOwnTools
          ? { key: "dependencies", declared: "kept with the release", observed: "built by Hermes at its start" }
          : { key: "extras", declared: declared.extras, observed: current.extras };
    plan.changes.push({ ...label, action: "change", cause, ...difference });
    return;
  }
  const observed = found && redactor.text(found);
  plan.changes.push({
    ...label,
    action: actionOf(wanted, found),
    cause,
    declared: wanted,
    observed,
    at: ["release", "version"],
  });
}

/** A config's own stamp says which schema it has. One with no stamp has that of the release that was reading it. */
export function planMigration(
  declared: Release,
  path: string,
  schema: number | undefined,
  before: number | undefined,
  planning: Pick<Planning, "plan" | "earlier" | "observed">,
): void {
  if (!schema) throw new FleetError(`the config schema of ${path} is not known.`, "apply the inventory first.");
  const outdated = configsIn(planning).filter((file) => isOutdated(file, schema, planning, before));
  if (outdated.length === 0) return;
  const folders = outdated.map((file) => posix.dirname(file));
  planning.plan.migratedFiles.push(...folders.flatMap((folder) => [`${folder}/config.yaml`, `${folder}/.env`]));
  planning.plan.steps.migrate.push(migrate(path, declared.hermesHome, folders));
  noteRewrites(outdated, "", planning);
}

function isOutdated(file: string, schema: number, { observed }: Pick<Planning, "observed">, before = schema): boolean {
  const text = observed.file(file)?.bytes.toString() ?? "";
  const stamp = Number(/^["']?_config_version["']?: *(\d+)/m.exec(text)?.[1] ?? before);
  return stamp > 0 && stamp < schema;
}

/** Hermes cannot name a parked profile, so one that has missed an update is migrated as it returns. */
export const returningConfigs: Kind<Release> = {
  section: "release",
  plan(declared, _applied, planning) {
    const { plan, earlier, layout, observed } = planning;
    for (const { from, to } of earlier.moves) {
      if (!declared || profileAt(to)?.hermesHome !== declared.hermesHome) continue;
      const schema = readReleases(layout, observed).all.find((one) => satisfies(one, declared))?.configSchema;
      if (!schema || !isOutdated(`${from}/config.yaml`, schema, planning)) continue;
      plan.scripts.start.push(migrateInSwap(planning.target, layout.current, declared.hermesHome, to));
      noteRewrites([`${to}/config.yaml`], "", planning);
    }
    return undefined;
  },
};

function configsIn({ earlier, observed }: Pick<Planning, "earlier" | "observed">): string[] {
  return earlier.sharedFiles.filter(
    (file) => posix.basename(file) === "config.yaml" && observed.file(file)?.bytes.length,
  );
}

/** A release's schema is known only once it is installed, so a preview may have to say `if`. */
function noteRewrites(files: string[], condition: string, { plan }: Pick<Planning, "plan">): void {
  for (const file of files) {
    plan.notes.push(
      `${condition}Hermes rewrites ${file}, and drops its comments; a copy goes to ~/.hermes-fleet/saved`,
    );
  }
}

function planRemoval(
  { currentPath }: Releases,
  applied: AppliedRelease | undefined,
  { plan, layout }: Planning,
): undefined {
  if (currentPath) plan.changes.push({ ...label, action: "remove", cause: "pending" });
  plan.writes.push({ path: layout.current });
  plan.steps.tidy.push(prune([], applied?.home));
}
