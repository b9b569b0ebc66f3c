// With another `hermes.home`, the agent would start with no memory, and its data would lie unused.
import { posix } from "node:path";
import type { Kind, Planning } from "../../../src/converge/index.js";
import type { Manifest } from "../../../src/converge/manifest.js";
import { profileAt } from "../../../src/hermes/profile-folders.js";
import { hasData } from "../../backups/host/take.js";

/** The Hermes home that a scope was last applied to. */
export function appliedHome(manifest?: Pick<Manifest, "applied">): string | undefined {
  const { profiles, keys = {} } = manifest?.applied ?? {};
  const folders = Object.keys(keys).map((file) => posix.dirname(file));
  return profiles?.hermesHome ?? folders.find((folder) => !profileAt(folder));
}

export const homeChange: Kind = {
  section: "release",
  plan: (_declared, _applied, planning) => planHomeChange(planning),
};

async function planHomeChange(planning: Planning): Promise<undefined> {
  const { plan, target, manifests, lookFurther, leaving, replacesData } = planning;
  const { release, profiles } = target;
  const [was, now] = [appliedHome(manifests.own), release?.hermesHome ?? profiles?.hermesHome];
  if (leaving || !was || !now || was === now) return;
  const observed = await lookFurther([{ script: hasData(was) }, { script: hasData(now) }]);
  if (!observed.succeeded(hasData(was))) return;
  if (replacesData || observed.succeeded(hasData(now))) {
    plan.notes.push(`the agent now uses the data in ${now}; what it had stays in ${was}`);
    return;
  }
  plan.refuse(
    `hermes.home is now ${now}, which is empty, so the agent would start with no memory. Its data is in ${was}.`,
    `put hermes.home back, and apply with parked: true. Then move ${was} to ${now} on the host, or aside to start afresh, and apply the new home.`,
  );
}
