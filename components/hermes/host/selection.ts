// The venv that Hermes's package manager has selected for the real home, against what the inventory needs of it.
import * as z from "zod";
import type { Change, Layout, Planning, Probe, Release } from "../../../src/converge/index.js";
import { packageName, packagesPlugin } from "../../../src/hermes/packages.js";
import { parseJson, type Json } from "../../../src/json.js";
import { sh } from "../../../src/shell.js";
import type { Installed } from "./installed.js";

export const selectionPath = (home: string, stateKey: string): string => `${home}/installs/${stateKey}/facts.json`;

const separator = "\n--\n";

/** Prints the selection, and then a line for each thing that is there: `venv ID`, `ID PACKAGE`, `plugin`. */
const readSelection = ({ hermesHome, options }: Release, { current }: Layout): string => sh`
  for state in ${current}/installs/*; do
    state=${hermesHome}/installs/\${state##*/}
    [ -f "$state/facts.json" ] || continue
    read_small "$state/facts.json"; echo
    echo --
    for venv in "$state"/environments/*/venv; do
      id=\${venv%/venv} id=\${id##*/}
      [ ! -f "$venv/pyvenv.cfg" ] || echo "venv $id"
      for name in ${(options?.packages ?? []).map(folderName)}; do
        for info in "$venv"/lib/*/site-packages/$name-*.dist-info; do [ ! -d "$info" ] || echo "$id $name"; done
      done
    done
    [ ! -f ${hermesHome}/plugins/${packagesPlugin}/plugin.yaml ] || echo plugin
  done`;

/** A pattern for a package's `.dist-info` folder, which older wheels name as they please. */
function folderName(requirement: string): string {
  return packageName(requirement).replace(/[a-z-]/g, (one) => (one === "-" ? "[._]" : `[${one}${one.toUpperCase()}]`));
}

export function selectionProbes(declared: Release, layout: Layout): Probe[] {
  return declared.method === "installer" ? [{ script: readSelection(declared, layout) }] : [];
}

const factsSchema = z.object({
  packages: z.object({ venv: z.object({ environment: z.string(), extras: z.array(z.string()) }) }),
});

/** Without this, Hermes would build what is missing at its next start, with the gateway down and no `installEnv`. */
export function compareSelection(declared: Release, current: Installed, { plan, observed, layout }: Planning): void {
  if (!current.stateKey) return;
  const [facts = "", listing = ""] = observed.output(readSelection(declared, layout)).split(separator);
  const venv = parseJson(factsSchema, facts)?.packages.venv;
  const present = new Set(listing.split("\n"));
  const id = venv?.environment.split("/").at(-2);
  const differs = (key: string, cause: Change["cause"], wanted: Json, found: Json): void => {
    plan.changes.push({
      kind: "release",
      item: "hermes",
      key,
      action: "change",
      cause,
      declared: wanted,
      observed: found,
    });
    plan.changedPaths.push(layout.current);
  };
  if (!venv || !present.has(`venv ${id}`)) return differs("dependencies", "edited", "installed", "missing");

  if (declared.extras.some((extra) => !venv.extras.map(packageName).includes(packageName(extra)))) {
    differs("extras", "pending", declared.extras, venv.extras);
  }
  const { packages = [] } = declared.options ?? {};
  const kept = packages.filter((one) => present.has("plugin") && present.has(`${id} ${folderName(one)}`));
  if (kept.length < packages.length) differs("packages", "edited", packages, kept);
}
