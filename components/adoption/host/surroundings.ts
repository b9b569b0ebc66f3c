// What an old service gave its gateway beyond the command, and what depends on it.
import { posix } from "node:path";
import type { Planning } from "../../../src/converge/index.js";
import { definitionsIn, doubtNote, type Definition } from "./definitions.js";

const setByHermes =
  /^(PATH|HOME|USER|LOGNAME|VIRTUAL_ENV|HERMES_HOME|HERMES_SUPERVISED_CHILD|HERMES_GATEWAY_EXTERNAL_SUPERVISOR)$/;
const systemFolder = /^(\/usr(\/local)?)?\/s?bin$/;

export function addedVariables({ variables }: Definition): [name: string, value: string][] {
  return Object.entries(variables).filter(([name]) => !setByHermes.test(name));
}

/** The folders of its PATH, without the system's and those of the install that it ran. */
export function addedFolders({ variables, command }: Definition, home: string): string[] {
  const program = posix.dirname(command.split(" ")[0]!);
  const isOfInstall = (folder: string): boolean =>
    /\/hermes-agent\//.test(folder) ||
    folder === `${variables.VIRTUAL_ENV}/bin` ||
    (folder === program && /venv/.test(folder));
  const folders = new Set(variables.PATH?.split(":").filter((folder) => folder.startsWith("/")));
  return [...folders].filter((one) => !systemFolder.test(one) && one !== `${home}/.local/bin` && !isOfInstall(one));
}

export function dependentsNote({ name, dependents }: Definition): string[] {
  if (dependents.length === 0) return [];
  return [
    `${dependents.join(", ")} depends on ${name}, so it stops with it and cannot start again; point it at hermes-fleet-gateway.service`,
  ];
}

/** Notes that name what our service would lack, without values. `ours` is its definition and its `.env` keys. */
export function lackNotes(old: Definition, ours: string, home: string): string[] {
  const has = (word: string): boolean => ours.split(/[\s"=:<>]+/).includes(word);
  const note = (what: string[], next: string): string[] =>
    what.length > 0 ? [`${old.path} gives its gateway ${what.join(", ")}, which ours would lack; ${next}`] : [];
  const variables = addedVariables(old).flatMap(([name]) => (has(name) ? [] : name));
  const files = old.variableFiles.flatMap((file) => (file === `${old.folder}/.env` ? [] : `the variables in ${file}`));
  const folders = addedFolders(old, home).flatMap((folder) => (ours.includes(folder) ? [] : `${folder} on its PATH`));
  const settings = Object.keys(old.settings).filter((name) => !has(name));
  return [
    ...note(variables, "declare what it needs under env"),
    ...note(files, "declare what it needs under env"),
    ...note(folders, "set gateway.environment.PATH"),
    ...note(settings, `set each under gateway.${old.path.endsWith(".plist") ? "launchd" : "systemd.Service"}`),
  ];
}

/** Adds notes on each old service. The plan must already have its changes of kind `rival`. */
export function noteSurroundings({ target, plan, observed, machine }: Planning): void {
  const { services = {}, keys = {} } = target;
  const gateways = Object.values(services).filter(({ gateway }) => gateway);
  const rivals = plan.changes.filter(({ kind }) => kind === "rival");
  for (const old of definitionsIn(observed, machine)) {
    const rival = rivals.find(({ item }) => item === old.path);
    if (!rival) plan.notes.push(...doubtNote(old));
    if (rival?.cause !== "pending") continue;
    const { definition, gateway } = gateways.find((one) => one.gateway!.home === old.folder) ?? gateways[0]!;
    const ours = [definition, ...Object.keys(keys[`${old.folder ?? gateway!.home}/.env`] ?? {})].join("\n");
    plan.notes.push(...lackNotes(old, ours, machine.home), ...dependentsNote(old));
  }
}
