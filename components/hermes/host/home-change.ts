// With another `hermes.home`, the agent would start with no memory, and its data would lie unused.
import { posix } from "node:path";
import type { Host } from "../../../src/converge/host.js";
import type { Planning } from "../../../src/converge/kind.js";
import type { Manifest } from "../../../src/converge/manifest.js";
import { FleetError } from "../../../src/errors.js";
import { profileAt } from "../../../src/hermes/profile-folders.js";
import { appliedIn } from "../../../src/operations/recover/previous.js";
import { holdsData } from "../../backups/host/take.js";

/** The Hermes home that a scope was last applied to. */
export function appliedHome(manifest?: Pick<Manifest, "applied">): string | undefined {
  const { profiles, keys = {} } = appliedIn(manifest);
  const folders = Object.keys(keys).map((file) => posix.dirname(file));
  return profiles?.hermesHome ?? folders.find((folder) => !profileAt(folder));
}

export async function planHomeChange(
  host: Host,
  manifest: Manifest | undefined,
  { plan, observed, leaving, replacesData }: Planning,
): Promise<void> {
  const { release, profiles } = host.target;
  const [was, now] = [appliedHome(manifest), release?.hermesHome ?? profiles?.hermesHome];
  if (leaving || !was || !now || was === now) return;
  await observed.add(host, [{ script: holdsData(was) }, { script: holdsData(now) }]);
  if (!observed.succeeded(holdsData(was))) return;
  if (replacesData || observed.succeeded(holdsData(now))) {
    plan.notes.push(`the agent now uses the data in ${now}; what it had stays in ${was}`);
    return;
  }
  plan.refusals.push(
    new FleetError(
      `hermes.home is now ${now}, which is empty, so the agent would start with no memory. Its data is in ${was}.`,
      `put hermes.home back, and apply with parked: true. Then move ${was} to ${now} on the host, or aside to start afresh, and apply the new home.`,
    ),
  );
}
