// Packages that were put into Hermes's Python after it was built. A new release, or a new venv, starts without them.
import type { Planning, Release } from "../../../src/converge/index.js";
import { packageName } from "../../../src/hermes/packages.js";
import { sh } from "../../../src/shell.js";
import type { Installed } from "./installed.js";

/** Prints the name and requirements of each package that is newer than the last file that its build wrote. */
const listAdded = (folder: string, home: string): string => sh`
  list() {
    find "$1"/lib/*/site-packages -maxdepth 1 -name '*.dist-info' -newer "$2" | while IFS= read -r info; do
      read_small "$info/METADATA" | sed -n -e '/^$/q' -e '/^Name: /p' -e '/^Requires-Dist: /p'
    done
  }
  list ${folder}/venv ${folder}/release
  list ${folder}/src/venv ${folder}/release
  for venv in ${folder}/installs/*/environments/*/venv; do
    generation=\${venv%/venv} state=\${venv%/environments/*}
    ! read_small ${home}/installs/"\${state##*/}"/facts.json | grep -qF "/\${generation##*/}/" || list "$venv" "$generation/.lease-managed"
  done`;

/** Those that no other one brought along, and that the inventory does not declare. */
export function addedPackages(metadata: string, declared: string[]): string[] {
  const namesAfter = (label: string): string[] =>
    metadata
      .split("\n")
      .filter((line) => line.startsWith(label) && !/extra *==/.test(line))
      .map((line) => packageName(line.slice(label.length)));
  const accounted = new Set([...namesAfter("Requires-Dist: "), ...declared.map(packageName), "hermes-agent"]);
  return [...new Set(namesAfter("Name: "))].filter((name) => !accounted.has(name)).sort();
}

export async function noteAddedPackages(
  current: Installed,
  declared: Release,
  { plan, lookFurther, layout }: Planning,
): Promise<void> {
  const script = listAdded(`${layout.releases}/${current.folder}`, declared.hermesHome);
  const observed = await lookFurther([{ script }]);
  const added = addedPackages(observed.output(script), declared.options?.packages ?? []);
  if (added.length === 0) return;
  plan.notes.push(
    `this change leaves behind the Python packages that were added to Hermes ${current.version} after its install: ` +
      `${added.join(", ")}. To keep them, list them in hermes.packages`,
  );
}
