import { posix } from "node:path";
import { onMac, type Machine } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { dig } from "../../src/hermes/channels.js";
import { defaultProfile } from "../../src/hermes/profile-folders.js";
import { abilitiesOf } from "../../src/hermes/releases.js";
import { isMap } from "../../src/json.js";
import { brokerAt, joinedRoot, seatFolder, seatTemporary, versionsFolder } from "../cotal/host/places.js";
import type { CotalSpec } from "../cotal/schema.js";
import { runsFolder } from "../profiles/host/job-runner.js";
import { profileSettings } from "../profiles/inherit.js";
import { profilesThatAre } from "../profiles/layout.js";
import type { ProfileSpec } from "../profiles/schema.js";
import type { HostSpec, Place } from "../spec/feature.js";
import { expand } from "../spec/fields.js";
import type { Sandbox } from "./confinement.js";
import { networkOf, type Reacher } from "./destinations.js";
import type { SandboxSpec } from "./schema.js";

export type Sandboxes = Record<string, Sandbox>;
type Site = Pick<Place, "machine" | "hermesHome">;

/** What runs in one sandbox. */
export interface Tenant {
  spec: SandboxSpec;
  /** By profile, with the gateway's own first. */
  agents: [string, Reacher][];
  version: string;
  backups?: string;
  needs?: Sandbox["needs"];
  /** More hosts to reach, each as HOST:PORT. */
  hosts?: string[];
}

export function usesDocker({ config, mcpServers }: Reacher): boolean {
  const servers = Object.values({ ...(isMap(config?.mcp_servers) && config.mcp_servers), ...mcpServers });
  const commands = servers.map((server) => dig(server, "command")).filter((one) => typeof one === "string");
  return dig(config, "terminal.backend") === "docker" || commands.some((one) => posix.basename(one) === "docker");
}

/** Empty where the sandbox is off. */
export function sandboxFor(name: string, tenant: Tenant, { machine, hermesHome }: Site): Sandboxes {
  const { spec = onMac(machine) ? "off" : "guarded", agents, version, backups, needs, hosts = [] } = tenant;
  if (spec === "off") return {};
  const settings = agents.map(([, agent]) => agent);
  const absolute = (paths: string[]): string[] => paths.map((path) => expand(path, machine.home));
  const lists = spec !== "guarded" && {
    write: absolute(spec.write),
    read: absolute(spec.read),
    ...(spec.network && { network: networkOf([...spec.network, ...hosts], settings, version) }),
  };
  const sandbox: Sandbox = {
    level: lists ? "strict" : "guarded",
    ...(tenant.spec && { isDeclared: true }),
    hermesHome,
    // Which profiles share a gateway changes only a strict sandbox, but tells whose each is.
    profiles: agents.map(([profile]) => profile),
    ...(backups && { backups: expand(backups, machine.home) }),
    ...(needs && { needs }),
    ...(settings.some(usesDocker) && { usesDocker: true }),
    ...lists,
  };
  return { [name]: sandbox };
}

/** One for the host's gateway, one for each standalone profile, and one for each Cotal seat. */
export function sandboxesOf(host: HostSpec, site: Site): Sandboxes {
  const { machine } = site;
  const common = { version: host.hermes.version, backups: host.backups?.folder };
  const withInherited = ([name, profile]: [string, ProfileSpec]): [string, Reacher] => [
    name,
    { ...profile, config: profileSettings(host, profile).config },
  ];
  const shared = profilesThatAre("multiplexed", host).map(withInherited);
  const tenants = new Map<string, Tenant>([
    [defaultProfile, { ...common, spec: host.sandbox, agents: [[defaultProfile, host], ...shared] }],
    ...profilesThatAre("standalone", host).map((entry): [string, Tenant] => [
      entry[0],
      { ...common, spec: entry[1].sandbox ?? host.sandbox, agents: [withInherited(entry)] },
    ]),
  ]);
  const { runsSecondaryJobs } = abilitiesOf(common.version);
  const own = [...tenants].map(([name, tenant]) => {
    const needs = {
      ...(tenant.agents.length > 1 && !runsSecondaryJobs && jobRunnerNeeds(machine)),
      ...meshToHide(host.cotal, machine),
    };
    return sandboxFor(name, { ...tenant, ...(Object.keys(needs).length > 0 && { needs }) }, site);
  });
  const seats = seatSandboxes(
    host.cotal,
    (profile) => tenants.get(profile ?? "") ?? { ...common, spec: host.sandbox, agents: [] },
    site,
  );
  return Object.assign({}, ...own, seats) as Sandboxes;
}

function jobRunnerNeeds(machine: Machine): Sandbox["needs"] {
  const layout = layoutOf(machine);
  return { write: [runsFolder(layout)], read: [`${layout.root}/run-jobs`] };
}

function meshToHide(cotal: CotalSpec | undefined, { home }: Machine): Sandbox["needs"] {
  return cotal?.mesh?.root ? { hide: [`${expand(cotal.mesh.root, home)}/.cotal`] } : undefined;
}

/** A seat has uv fetch a Hermes of its own, and Cotal keeps its records beside the mesh's. */
export function seatSandboxes(
  cotal: CotalSpec | undefined,
  tenantOf: (profile?: string) => Tenant,
  site: Site,
): Sandboxes {
  const { machine } = site;
  const { mesh, seats = {} } = cotal ?? {};
  if (!mesh) return {};
  const root = mesh.root ? expand(mesh.root, machine.home) : joinedRoot(machine, mesh.space);
  const broker = brokerAt(mesh.server ?? "nats://127.0.0.1");
  const hosts = ["pypi.org:443", "files.pythonhosted.org:443", ...(broker ? [`${broker.host}:${broker.port}`] : [])];
  const records = [`${root}/.cotal`, `${machine.home}/.cotal`, `${machine.home}/.config/cotal`];
  const all = Object.entries(seats).map(([name, seat]) => {
    const needs = {
      write: [seatTemporary(machine, name), ...records],
      read: [seatFolder(machine, name), versionsFolder(machine)],
    };
    return sandboxFor(`seat.${name}`, { ...tenantOf(seat.profile), needs, hosts }, site);
  });
  return Object.assign({}, ...all) as Sandboxes;
}

/** The section of a declaration, if there is anything to put in it. */
export const sectionOf = (sandboxes: Sandboxes = {}): { sandboxes?: Sandboxes } =>
  Object.keys(sandboxes).length > 0 ? { sandboxes } : {};
