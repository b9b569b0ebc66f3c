// Gateways that are not ours, in the folders that one of ours is to serve.
import type { GatewayRole, Machine, Move, Observed, Planning, Probe } from "../../../src/converge/index.js";
import type { ServiceStatus } from "../../../src/converge/managers/manager.js";
import { hermesHomeOf, profileAt, servedFolder } from "../../../src/hermes/profile-folders.js";
import { sh } from "../../../src/shell.js";
import { crontab, definitionsIn, definitionsProbe, type Definition } from "./definitions.js";
import { runningGatewaysIn, runningGatewaysProbe, type RunningGateway } from "./residents.js";

export interface Rival {
  /** The path of its definition, or else the name of its supervisor or process. */
  name: string;
  folder: string;
  definition?: Definition;
  /** Its process, if it is the gateway that runs in the folder now. */
  pid?: number;
  /** A unit or job that runs it in a way that we cannot read. */
  supervisor?: string;
}

/** The configs that ask a multiplexing gateway to leave their profile alone. */
const listStandalone = (home: string): string =>
  sh`grep -D skip -El 'standalone"?: *true' ${home}/profiles/*/config.yaml`;

export function rivalProbes(role: GatewayRole, machine: Machine): Probe[] {
  const ifMultiplexing = role.profiles ? [{ script: listStandalone(role.home) }] : [];
  // The list of a Hermes home's running gateways includes those of its profiles, so all of them share one probe.
  return [definitionsProbe(machine), runningGatewaysProbe(hermesHomeOf(role.home), machine), ...ifMultiplexing];
}

export function rivalsOf(
  role: GatewayRole,
  ours: ServiceStatus[],
  { observed, machine }: Pick<Planning, "observed" | "machine">,
  moves: readonly Move[] = [],
): Rival[] {
  const definitions = definitionsIn(observed, machine);
  const residents = runningGatewaysIn(hermesHomeOf(role.home), observed, machine);
  return foldersOf(role, residents, moves, observed).flatMap((folder): Rival[] => {
    const { lineage = [], supervisor } = residents.find((resident) => resident.folder === folder) ?? {};
    const [pid] = lineage;
    const runsIt = (service: { pid?: number }): boolean => lineage.includes(service.pid ?? 0);
    const defined = definitions
      .filter((definition) => (definition.folder === folder && wouldStart(definition)) || runsIt(definition))
      .map((definition): Rival => {
        const found = { folder, pid: runsIt(definition) ? pid : undefined };
        const { name, path, isWrapper } = definition;
        return isWrapper ? { ...found, name, supervisor: name } : { ...found, name: path, definition };
      });
    // While one of ours is being replaced, its manager may already have forgotten the process.
    const isOurs = ours.some((service) => runsIt(service) || service.state === "restarting");
    if (pid === undefined || isOurs || definitions.some(runsIt)) return defined;
    return [...defined, { name: supervisor ?? `process ${pid}`, folder, pid, supervisor }];
  });
}

/** We never retire a unit that runs a script, so once the operator has turned it off, it no longer counts. */
function wouldStart({ isWrapper, upIn, parts, path }: Definition): boolean {
  const startsByItself = path === crontab || path.endsWith(".plist");
  return !isWrapper || upIn.length > 0 || startsByItself || parts.some((part) => part.includes(".wants/"));
}

/** A multiplexing gateway serves every profile's folder, declared or not. None may be served while it is being parked. */
function foldersOf(
  { home, profiles }: GatewayRole,
  residents: RunningGateway[],
  moves: readonly Move[],
  observed: Observed,
): string[] {
  const declared = (profiles ?? []).map((name) => servedFolder(home, name));
  const isServed = (folder: string): boolean =>
    profileAt(folder)?.hermesHome === home &&
    !observed.output(listStandalone(home)).split("\n").includes(`${folder}/config.yaml`);
  const found = profiles ? residents.map(({ folder }) => folder).filter(isServed) : [];
  const parked = moves.map(({ from }) => from).filter((from) => profileAt(from)?.hermesHome === home);
  return [...new Set([home, ...declared, ...found, ...parked])];
}

/** A placeholder for a gateway of ours, used to look for other gateways in a folder that we do not serve. */
export const idleRole = (home: string): GatewayRole => ({
  home,
  channels: [],
  healthyWithinSeconds: 0,
  drainSeconds: 0,
});
