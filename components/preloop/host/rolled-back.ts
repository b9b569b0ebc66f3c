// Checks of Preloop after a `rollback`. The plugin stays installed, but the keys that enable it may be undone.
import type { Manifest } from "../../../src/converge/manifest.js";
import type { Step } from "../../../src/converge/index.js";
import { hermesHomeOf } from "../../../src/hermes/profile-folders.js";
import { tokenKey } from "./enrolment.js";
import { verify } from "./packages.js";

type Recorded = Pick<Manifest, "applied">;

function governedIn(manifest: Recorded): [profile: string, folder: string][] {
  const enrolments = Object.entries(manifest.applied.preloop ?? {});
  const { keys = {} } = manifest.applied;
  return enrolments.flatMap(([profile, { folder }]) =>
    keys[`${folder}/config.yaml`]?.[tokenKey] ? [[profile, folder]] : [],
  );
}

/** Preloop itself is not asked: a rollback must work while it is down. */
export function verifications(after: Recorded): Step[] {
  const states = after.applied.profiles?.states ?? {};
  return governedIn(after).flatMap(([profile, folder]) =>
    states[profile] === "parked" ? [] : verify(profile, hermesHomeOf(folder), ["--offline"]),
  );
}

export function noLongerGoverned(before: Recorded, after: Recorded): string[] {
  const still = new Map(governedIn(after));
  return governedIn(before).flatMap(([profile]) => (still.has(profile) ? [] : profile));
}
