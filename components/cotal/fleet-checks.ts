// The rules for Cotal that need the other hosts, or the project's files.
import type { Host, Report } from "../spec/feature.js";
import { problemReading } from "../spec/project-files.js";
import { endpointOf } from "./host/places.js";
import { pinPersona } from "./persona.js";

export function cotalAcrossHosts(hosts: readonly Host[], report: Report, root: string): void {
  oneVersionPerMesh(hosts, report);
  for (const { name, spec } of hosts) {
    for (const [seatName, seat] of Object.entries(spec.cotal?.seats ?? {})) {
      const { persona } = seat;
      const problem = persona && problemReading(() => pinPersona(persona, seat, root));
      if (problem) report(name, `cotal.seats.${seatName}.persona`, problem);
    }
  }
}

/** A mesh is a space at a broker. A host that runs one has no address for it, and is known by the space alone. */
function oneVersionPerMesh(hosts: readonly Host[], report: Report): void {
  const members = hosts.flatMap(({ name, spec: { cotal, parked } }) =>
    cotal?.mesh && !parked ? [{ name, version: cotal.version, ...cotal.mesh }] : [],
  );
  const firsts = new Map<string, (typeof members)[number]>();
  for (const member of members.toSorted((a, b) => Number(!a.server) - Number(!b.server))) {
    const { name, version, space, server } = member;
    const mesh = server ? `${space} ${endpointOf(server)}` : space;
    for (const key of server ? [mesh, space] : []) if (!firsts.has(key)) firsts.set(key, member);
    const first = firsts.get(mesh);
    if (!first || first.version === version) continue;
    const problem = `is ${version}, but ${first.name} has ${first.version} on the same mesh, ${space}`;
    report(name, "cotal.version", `${problem}; Cotal needs one version across a mesh`);
  }
}
