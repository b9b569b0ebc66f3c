import type { Items, Machine } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { dig } from "../../src/hermes/channels.js";
import { defaultProfile, readAtStart, servedFolder } from "../../src/hermes/profile-folders.js";
import { findProject } from "../../src/project.js";
import { templateFile } from "../../src/templates.js";
import { channelsOf, environmentOf } from "../gateway/render.js";
import { profileSettings } from "../profiles/inherit.js";
import { profilesOf } from "../profiles/layout.js";
import { renderService } from "../service/render.js";
import type { Service } from "../service/service.js";
import { combine } from "../spec/combine.js";
import type { HostSpec, Place } from "../spec/feature.js";
import { expand, seconds } from "../spec/fields.js";
import type { Cotal, Mesh, Seat } from "./host/items.js";
import {
  authPath,
  commandPath,
  joinedRoot,
  programPath,
  recordPath,
  seatFolder,
  seatTemporary,
} from "./host/places.js";
import { seatKeys } from "./host/profile-keys.js";
import { pinPersona } from "./persona.js";
import type { MeshSpec, SeatSpec } from "./schema.js";

/** Hermes leaves restarts, and the pauses between them, to the service manager. */
const supervised = { HERMES_GATEWAY_EXTERNAL_SUPERVISOR: "1", HERMES_GATEWAY_MAX_STARTS: "0" };

type CotalHost = Pick<HostSpec, "cotal" | "gateway"> & { parked?: boolean; adopt?: boolean };

/** What is declared for a profile that a seat adopts. */
interface Adopted {
  channels: string[];
  config?: object;
  parked?: boolean;
}

export function cotal(spec: HostSpec, place: Place): Items {
  return cotalItems(spec, place, (profile) => {
    if (profile === defaultProfile) return { channels: channelsOf(spec, spec.hermes.version), config: spec.config };
    const [, settings] = profilesOf(spec).find(([name]) => name === profile)!;
    const { config } = profileSettings(spec, settings);
    return { channels: channelsOf(settings, spec.hermes.version), config, parked: settings.parked };
  });
}

export function cotalItems(host: CotalHost, place: Place, describe: (profile: string) => Adopted): Items {
  if (!host.cotal) return {};
  const { machine } = place;
  const { version, mesh: meshSpec, seats } = host.cotal;
  const path = pathOf(host, place);
  const command = templateFile("755", "cotal-command.sh", { path, program: programPath(machine, version) });
  const section: Cotal = { version, path, seats: {}, ...(host.parked && { parked: true }) };
  const parts: Items[] = [{ cotal: section, files: { [commandPath(machine)]: command } }];
  if (!meshSpec) return combine(parts);

  const mesh = (section.mesh = meshOf(meshSpec, machine));
  parts.push(meshFiles(mesh, Object.values(seats), host));
  for (const [name, seat] of Object.entries(seats)) {
    const adopts = seat.profile && servedFolder(place.hermesHome, seat.profile);
    const { channels, config, parked }: Adopted = seat.profile ? describe(seat.profile) : { channels: [] };
    const service = parked ? {} : seatService({ name, adopts, channels }, mesh, host, place);
    const watched = !host.parked && Object.keys(service.services ?? {})[0];
    section.seats[name] = {
      ...(adopts && { adopts }),
      ...(watched && { service: watched, healthyWithinSeconds: seconds(host.gateway.healthyWithin) }),
    } satisfies Seat;
    parts.push(seatFiles(name, seat, mesh, place), service);
    const undeclared = Object.entries(seatKeys).filter(([key]) => (dig(config, key) ?? null) === null);
    if (adopts) parts.push({ keys: { [`${adopts}/config.yaml`]: Object.fromEntries(undeclared) } });
  }
  return combine(parts);
}

/** A seat's PATH: the gateway's PATH, then the folder where upstream's installer puts uv. */
function pathOf({ gateway }: CotalHost, place: Place): string {
  return `${environmentOf(gateway, place).PATH}:${layoutOf(place.machine).tools}/bin`;
}

function meshOf({ root, ...mesh }: MeshSpec, machine: Machine): Mesh {
  return { ...mesh, root: root ? expand(root, machine.home) : joinedRoot(machine, mesh.space) };
}

function meshFiles({ root, space, auth }: Mesh, seats: SeatSpec[], { gateway }: CotalHost): Items {
  const authFiles = Object.entries(auth ?? {});
  const trust = authFiles.map(([file, content]) => [authPath(root, space, file), { mode: "600", content }]);
  // A seat inherits only the variables that Cotal is told to pass on.
  const names = [supervised, gateway.environment, ...seats.map(({ env }) => env)].flatMap((env) => Object.keys(env));
  const content = `${JSON.stringify({ spawn: { env: [...new Set(names)].sort() } }, null, 2)}\n`;
  const config = seats.length > 0 ? [[`${root}/.cotal/config.json`, { mode: "600", content }]] : [];
  return { suppliedFiles: Object.fromEntries([...trust, ...config]) as Items["suppliedFiles"] };
}

function seatFiles(name: string, seat: SeatSpec, { space, server }: Mesh, place: Place): Items {
  const { machine, hermesHome, root } = place;
  const folder = seatFolder(machine, name);
  const persona = seat.persona
    ? pinPersona(seat.persona, seat, root ?? findProject())
    : { content: `---\nname: "${name}"\nagent: hermes\n---\n` };
  const words = [
    ...["spawn", "--foreground", "--harness", "hermes", "--no-events"],
    ...["--space", space, "--name", name, "--file", `${folder}/persona.md`],
    ...["--cwd", seat.profile ? servedFolder(hermesHome, seat.profile) : machine.home],
    ...(seat.model ? ["--model", seat.model] : []),
  ];
  const launcher = templateFile("700", "cotal-seat.sh", {
    cotal: commandPath(machine),
    temporary: seatTemporary(machine, name),
    variables: Object.keys(seat.env).sort(),
    server: server ?? "",
    folder,
    space,
    words,
  });
  const variables = Object.entries(seat.env).map(
    ([key, content]) => [`${folder}/env/${key}`, { mode: "600", content }] as const,
  );
  return {
    files: { [`${folder}/start`]: launcher },
    suppliedFiles: { [`${folder}/persona.md`]: { mode: "600", ...persona }, ...Object.fromEntries(variables) },
  };
}

interface SeatGateway {
  name: string;
  adopts?: string;
  channels: string[];
}

function seatService({ name, adopts, channels }: SeatGateway, mesh: Mesh, host: CotalHost, place: Place): Items {
  const { machine } = place;
  const { healthyWithin, drainLimit, environment, ...overrides } = host.gateway;
  const folder = seatFolder(machine, name);
  const variables = Object.keys(host.cotal!.seats[name]!.env).map((key) => `env/${key}`);
  const service: Service = {
    name: `cotal-${name}`,
    description: `Cotal seat ${name}`,
    command: ["/bin/sh", `${folder}/start`],
    workingDirectory: mesh.root,
    environment: {
      ...supervised,
      ...environment,
      PATH: pathOf(host, place),
      ...(adopts && { COTAL_HERMES_ADOPT_HOME: adopts }),
    },
    localNetwork: true,
    sandbox: `seat.${name}`,
    watches: [
      commandPath(machine),
      recordPath(machine, mesh.space),
      ...Object.keys(mesh.auth ?? {}).map((file) => authPath(mesh.root, mesh.space, file)),
      ...["start", "persona.md", ...variables].map((file) => `${folder}/${file}`),
      ...(adopts ? readAtStart.map((file) => `${adopts}/${file}`) : []),
    ],
    ...(adopts && {
      gateway: {
        home: adopts,
        channels: [...channels, "cotal"],
        ...(host.adopt && { adopt: true }),
        healthyWithinSeconds: seconds(healthyWithin),
        drainSeconds: seconds(drainLimit),
      },
    }),
    ...overrides,
  };
  return renderService(service, place);
}
