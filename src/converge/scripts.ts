import { quote, sh } from "../shell.js";
import { templateSource } from "../templates.js";
import { boundsScript } from "./bounds.js";
import { systemOf, type Items, type Machine } from "./declaration.js";
import { layoutOf } from "./layout.js";

/** One of the sh files in `templates/`, after the variables that it takes. */
export function hostScript(name: string, variables: Record<string, string> = {}): string {
  const assignments = Object.entries(variables).map(([variable, value]) => `${variable}=${quote(value)}`);
  return [...assignments, templateSource(`${name}.sh`)].join("\n");
}

const preludes = new Map<string, string>();

/** The functions that every script on a host may call. They are sent so often that their comments are left out. */
export function prelude(machine: Machine, declared?: Items): string {
  const system = systemOf(machine);
  const functions =
    preludes.get(system) ??
    [system, "common", "paths"]
      .map((name) => hostScript(`host/${name}`))
      .join("\n")
      .replace(/^ *(#.*)?\n/gm, "");
  preludes.set(system, functions);
  return [sh`fleet=${layoutOf(machine).root}`, boundsScript(machine, declared), functions].join("\n");
}

/** Shell that writes any bytes to a path. `printf` is built into sh, so they are in no process's arguments. */
export function writeBytes(path: string, content: string | Buffer): string {
  return `${printBytes(content)} >${quote(path)}`;
}

function printBytes(content: string | Buffer): string {
  return typeof content === "string"
    ? sh`printf %s ${content}`
    : sh`printf %s ${content.toString("base64")} | base64 --decode`;
}

/** Shell that puts a file at a path that the agent controls, in place of whatever file, link or pipe is there. */
export function writeOver(path: string, content: string | Buffer): string {
  const draft = '"$fleet/draft.$$"';
  const write = `${printBytes(content)} >${draft} && move_to ${draft} ${quote(path)}`;
  return `{ [ -d "$fleet" ] || mkdir -p "$fleet"; } && ${write} || { rm -f ${draft}; exit 1; }`;
}

/** Shell that replaces one of our own files in one step. */
export function replaceFile(path: string, content: string | Buffer): string {
  const temporary = `${path}.new`;
  return [writeBytes(temporary, content), sh`flush ${temporary}`, sh`mv -f ${temporary} ${path}`].join(" && ");
}
