// Reads a hand-built host. Nothing here writes to it, or starts Hermes.
import { posix } from "node:path";
import * as z from "zod";
import { definitionsIn, definitionsProbe, type Definition } from "../../../components/adoption/host/definitions.js";
import {
  runningGatewaysIn,
  runningGatewaysProbe,
  type RunningGateway,
} from "../../../components/adoption/host/residents.js";
import { expand } from "../../../components/spec/fields.js";
import { hostScript, observe, type Host, type Machine, type Observed } from "../../converge/index.js";
import { FleetError } from "../../errors.js";
import { BrokenFileError, parseSettingsFile } from "../../formats/index.js";
import { hermesHomeOf } from "../../hermes/profile-folders.js";
import { parseJson, type JsonMap } from "../../json.js";
import { sh } from "../../shell.js";

export interface Choices {
  hermesHome?: string;
  install?: string;
}

export interface Install {
  method: string;
  version: string;
  commit: string;
  branch: string;
  folder: string;
  /** The optional tools that its user told PM to leave out. */
  declined: string[];
}

export interface FoundAgent {
  folder: string;
  /** A gateway of its own runs there, or is set to. */
  hasGateway: boolean;
  supervisor?: string;
  /** The default gateway last reported that it serves this profile too. */
  isShared?: boolean;
  /** It has one of the markers by which Hermes stops or deletes a profile. */
  isMarkedOff?: boolean;
  config: JsonMap;
  env: JsonMap;
}

export interface ScannedHost {
  machine: Machine;
  install: Install;
  definitions: Definition[];
  main: FoundAgent;
  profiles: Record<string, FoundAgent>;
}

const isMarkedOff = (folder: string): string =>
  sh`exists ${folder}/gateway.parked || exists ${posix.dirname(folder)}/.deleted/${posix.basename(folder)}`;
const reportSchema = z.object({ served_profiles: z.array(z.string()) });

export async function readHost(host: Host, choices: Choices): Promise<ScannedHost> {
  const { machine, layout } = host;
  const isManaged = sh`exists ${layout.manifests}/hermes.json`;
  const loginHome = 'printf %s "${HERMES_HOME:-}"';
  const observed = await observe(host, [definitionsProbe(machine), { script: isManaged }, { script: loginHome }]);
  if (observed.succeeded(isManaged)) {
    throw new FleetError("hermes-fleet already manages this account.", '"hermes-fleet drift" shows how it differs.');
  }
  const all = definitionsIn(observed, machine).filter(({ user = machine.user }) => user === machine.user);
  const home = choices.hermesHome
    ? expand(choices.hermesHome, machine.home)
    : (onlyHome(all) ?? expand(observed.output(loginHome) || "~/.hermes", machine.home));

  const residents = runningGatewaysIn(home, await observed.add(host, [runningGatewaysProbe(home, machine)]), machine);
  if (residents[0]?.folder !== home) {
    throw new FleetError(`there is no Hermes home at ${home}.`, "if it is somewhere else, name it with --hermes-home.");
  }
  const runs = ({ pid = 0 }: Definition): boolean => residents.some(({ lineage }) => lineage.includes(pid));
  const definitions = all.filter((one) => (one.folder && hermesHomeOf(one.folder) === home) || runs(one) || one.doubt);
  const listInstalls = installsScript(home, definitions, residents, choices, machine);
  const files = residents.flatMap(({ folder }) => [{ file: `${folder}/config.yaml` }, { file: `${folder}/.env` }]);
  const readReport = sh`read_small ${home}/gateway_state.json`;
  const markers = residents.map(({ folder }) => ({ script: isMarkedOff(folder) }));
  await observed.add(host, [{ script: listInstalls }, { script: readReport }, ...markers, ...files]);
  const shared = parseJson(reportSchema, observed.output(readReport))?.served_profiles ?? [];

  const [main, ...others] = residents.map(({ folder, lineage, supervisor }): FoundAgent => ({
    folder,
    hasGateway: lineage.length > 0 || definitions.some((one) => one.folder === folder),
    supervisor: definitions.some(({ pid = 0, isWrapper }) => !isWrapper && lineage.includes(pid))
      ? undefined
      : supervisor,
    isShared: shared.includes(posix.basename(folder)),
    isMarkedOff: observed.succeeded(isMarkedOff(folder)),
    config: valuesIn(`${folder}/config.yaml`, observed),
    env: valuesIn(`${folder}/.env`, observed),
  }));
  const named = others.map((agent) => [agent.folder.slice(`${home}/profiles/`.length), agent] as const);
  // The gateway makes `profiles/default` for itself.
  const profiles = Object.fromEntries(named.filter(([name]) => name !== "default"));
  return { machine, install: onlyInstall(observed.output(listInstalls)), definitions, main: main!, profiles };
}

function onlyHome(definitions: Definition[]): string | undefined {
  const homes = [...new Set(definitions.flatMap(({ folder }) => (folder ? hermesHomeOf(folder) : [])))];
  if (homes.length < 2) return homes[0];
  throw new FleetError(`this account has gateways for ${homes.join(" and ")}.`, "choose one with --hermes-home.");
}

function installsScript(
  home: string,
  definitions: Definition[],
  residents: RunningGateway[],
  { install }: Choices,
  machine: Machine,
): string {
  const functions = hostScript("adoption/scan", { hermes_home: home });
  if (install) return [functions, sh`describe_install ${expand(install, machine.home)}`].join("\n");
  const programs = definitions.flatMap(({ command }) => command.match(/\/\S*\/bin\/(?:python[\d.]*|hermes)\b/g) ?? []);
  return [
    functions,
    ...[...new Set([...programs, `${home}/hermes-agent`])].map((path) => sh`describe_install ${path}`),
    ...residents.flatMap(({ lineage: [pid] }) => (pid ? sh`describe_process ${pid}` : [])),
    sh`describe_command ${machine.home}/.local/bin/hermes`,
    'describe_command "$(command -v hermes)"',
  ].join("\n");
}

/** Several copies of one release leave no doubt about what to pin. */
function onlyInstall(output: string): Install {
  const installs = [...new Set(output.split("\n").filter(Boolean))].map((line): Install => {
    const [method = "", version = "", commit = "", branch = "", folder = "", declined] = line.split("\t");
    return { method, version, commit, branch, folder, declined: declined ? declined.split(",") : [] };
  });
  const [first] = installs;
  if (!first) {
    throw new FleetError("no install of Hermes was found.", "name its checkout or virtual environment with --install.");
  }
  if (installs.every(({ version, commit }) => version === first.version && commit === first.commit)) {
    if (first.version) return first;
    throw new FleetError(
      `the version of Hermes in ${first.folder} is not known: no release's tag is in its history.`,
      `on the host, run "${sh`git -C ${first.folder} fetch --tags`}", with --unshallow if it is a shallow clone, and scan again.`,
    );
  }
  const lines = installs.map(({ version, commit, folder }) =>
    [version, commit ? `at ${commit.slice(0, 12)}` : "from PyPI", "in", folder].join(" "),
  );
  const problem = ["this account has several installs of Hermes:", ...lines].join("\n    ");
  throw new FleetError(problem, "choose the one to pin with --install.");
}

function valuesIn(path: string, observed: Observed): JsonMap {
  const file = parseSettingsFile(path, observed.file(path)?.bytes);
  if (!(file instanceof BrokenFileError)) return file.values();
  throw new FleetError(`${path} is broken at ${file.problem}.`, "correct that line on the host, and scan again.");
}
