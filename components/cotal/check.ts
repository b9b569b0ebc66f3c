// Validates one host's Cotal settings.
import { dig } from "../../src/hermes/channels.js";
import { defaultProfile } from "../../src/hermes/profile-folders.js";
import { abilitiesOf } from "../../src/hermes/releases.js";
import { profilesThatAre, seatOn, type ProfileHost } from "../profiles/layout.js";
import { under, type Refuse } from "../spec/refuse.js";
import { addressProblem } from "./address.js";
import type { CotalSpec, MeshSpec, SeatSpec } from "./schema.js";

const conflicts = {
  preloop:
    "Cotal cannot share a profile with Preloop: a seat runs Cotal's own Hermes, without Preloop's plugin, so its tools would run ungated",
  chorus:
    "Cotal cannot share a profile with Chorus: a seat runs Cotal's own Hermes 0.19, which is too old for Chorus's approvals",
};

const conflictsIn = (agent: object): string[] =>
  Object.entries(conflicts).flatMap(([key, why]) => (dig(agent, key) ? [why] : []));

export function checkCotal(host: ProfileHost, refuse: Refuse): void {
  for (const [name, profile] of Object.entries(host.profiles).filter(([, { cotal }]) => cotal !== undefined)) {
    const [conflict] = conflictsIn(profile);
    const advice = `belongs on the host; to seat this profile, write there: cotal.seats.${name}.profile: ${name}`;
    refuse(["profiles", name, "cotal"], conflict ? `${conflict}; give the seat a profile of its own` : advice);
  }
  if (!host.cotal) return;
  checkCotalAlone(host.cotal, under(refuse, "cotal"));
  for (const [name, { profile }] of Object.entries(host.cotal.seats)) {
    if (profile) checkAdoption(name, profile, host, refuse);
    else if (dig(host, "preloop")) {
      const advice = "move preloop to a named profile, or let the seat adopt one that has none";
      refuse(["cotal", "seats", name], `${conflicts.preloop}; ${advice}`);
    }
  }
}

/** The rules that need nothing but the `cotal` key. */
export function checkCotalAlone(cotal: CotalSpec, refuse: Refuse): void {
  const seats = Object.entries(cotal.seats);
  if (cotal.mesh) checkMesh(cotal.mesh, under(refuse, "mesh"));
  else if (seats.length > 0) refuse(["seats"], "need a mesh to join; add mesh, with its space and server");
  for (const [name, seat] of seats) {
    checkSeat(seat, under(refuse, "seats", name));
    const first = seat.profile && seatOn(seat.profile, { cotal });
    if (first && first !== name) {
      refuse(["seats", name, "profile"], `is adopted by seat ${first} too, and a profile can have only one gateway`);
    }
  }
}

function checkMesh(mesh: MeshSpec, refuse: Refuse): void {
  if ((mesh.server === undefined) === (mesh.root === undefined)) {
    return refuse([], "needs either server, to join a mesh, or root, for one that this account already has");
  }
  if (mesh.root) {
    const needless = (["auth", "allowUnencryptedOverlay"] as const).filter((key) => mesh[key]);
    for (const key of needless) refuse([key], "is for joining a server, and means nothing beside root; remove it");
    return;
  }
  const problem = addressProblem(mesh);
  if (problem) refuse(["server"], problem);
}

function checkSeat({ profile, persona, model, env }: SeatSpec, refuse: Refuse): void {
  if (!profile && !model && !persona) refuse([], "needs a model, or a profile to adopt");
  if (profile && model) refuse(["model"], `is for a managed seat; this one has the config.model of profile ${profile}`);
  for (const name of Object.keys(env)) {
    if (profile) refuse(["env", name], `is for a managed seat; this one has the env of profile ${profile}`);
    else if (/^(COTAL_.*|HERMES_HOME|HERMES_MODEL|HOME|PATH|TMPDIR)$/.test(name)) {
      refuse(["env", name], "is set by Cotal or by hermes-fleet for each seat; remove it");
    }
  }
}

function checkAdoption(seat: string, profile: string, host: ProfileHost, refuse: Refuse): void {
  const at = ["cotal", "seats", seat, "profile"];
  const isDefault = profile === defaultProfile;
  if (!isDefault && !Object.hasOwn(host.profiles, profile)) {
    return refuse(at, `names ${profile}, which is not among this host's profiles; declare it there`);
  }
  const agent = isDefault ? host : host.profiles[profile]!;
  for (const conflict of conflictsIn(agent)) refuse(at, `${conflict}; give the seat a profile of its own`);
  const { version } = host.hermes;
  if (conflictsIn(agent).length === 0 && !abilitiesOf(version).sharesDataWithSeats) {
    refuse(
      at,
      `would have Cotal's own Hermes 0.19 write a config and database that Hermes ${version} migrates; pin 0.19 on this host, or use a managed seat`,
    );
  }
  if (dig(host.hermes, "method") === "docker") {
    refuse(at, "would take the profile out of its container, because Cotal runs a Hermes of its own on the host");
  }
  for (const key of ["plugins.enabled", "plugins.disabled", "gateway.platforms.cotal.enabled"]) {
    if ((dig(agent.config, key) ?? null) === null) continue;
    const path = [...(isDefault ? [] : ["profiles", profile]), "config", ...key.split(".")];
    refuse(path, `cannot be owned here while seat ${seat} adopts this profile, which edits that key; remove it`);
  }
  const [shared] = profilesThatAre("multiplexed", host)[0] ?? [];
  if (isDefault && shared) {
    refuse(at, `replaces the gateway that profile ${shared} shares; make every profile standalone, or adopt another`);
  }
}
