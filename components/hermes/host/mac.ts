// What a change of release means on a Mac.
import { onMac, type Machine, type Planning, type Probe, type Release } from "../../../src/converge/index.js";
import type { Installed } from "./installed.js";

// Without the developer tools, running git opens an install dialog, so this does not run git.
const hasDeveloperTools = '[ -d "$(xcode-select -p)" ]';

export function developerToolsProbes({ method }: Release, machine: Machine): Probe[] {
  return onMac(machine) && method === "installer" ? [{ script: hasDeveloperTools }] : [];
}

export function requireDeveloperTools(release: Release, { machine, observed, plan }: Planning): void {
  if (developerToolsProbes(release, machine).length === 0 || observed.succeeded(hasDeveloperTools)) return;
  plan.refuse(
    "upstream's installer needs git, and this Mac has no developer tools.",
    "run `xcode-select --install` at the Mac, or set hermes.method: pypi.",
  );
}

/** `next` is undefined until the release is built. From PyPI it is built on the Python that serves now. */
export function pythonWarning(declared: Release, current?: Installed, next?: Installed): string | undefined {
  if (!current?.python || next?.python === current.python) return undefined;
  if (declared.method === "docker") return `privacy grants given to ${current.python} do not reach a container`;
  const consequence = "privacy grants given to it lapse: see `hermes-fleet tcc` afterwards";
  if (next?.python) return `the gateway's Python changes from ${current.python} to ${next.python}, so ${consequence}`;
  if (!next && declared.method === "pypi" && !current.hasOwnTools) return undefined;
  return `this release may need another Python than ${current.python}. If so, ${consequence}`;
}
