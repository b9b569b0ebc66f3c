import { quote, sh } from "../shell.js";
import { templateSource } from "../templates.js";
import { systemOf, type Machine } from "./declaration.js";
import { layoutOf } from "./layout.js";

/** One of the sh files in `templates/`, after the variables that it takes. */
export function hostScript(name: string, variables: Record<string, string> = {}): string {
  const assignments = Object.entries(variables).map(([variable, value]) => `${variable}=${quote(value)}`);
  return [...assignments, templateSource(`${name}.sh`)].join("\n");
}

const preludes = new Map<string, string>();

/** The functions that every script on a host may call. They are sent so often that their comments are left out. */
export function prelude(machine: Machine): string {
  const system = systemOf(machine);
  const functions =
    preludes.get(system) ??
    [hostScript(`host/${system}`), hostScript("host/common")].join("\n").replace(/^ *(#.*)?\n/gm, "");
  preludes.set(system, functions);
  return sh`fleet=${layoutOf(machine).root}\n` + functions;
}

/** Shell that writes any bytes to a path. `printf` is built into sh, so they are in no process's arguments. */
export function writeBytes(path: string, content: string | Buffer): string {
  return typeof content === "string"
    ? sh`printf %s ${content} >${path}`
    : sh`printf %s ${content.toString("base64")} | base64 --decode >${path}`;
}

/** Shell that replaces a file in one step. */
export function replaceFile(path: string, content: string | Buffer): string {
  const temporary = `${path}.new`;
  return [writeBytes(temporary, content), sh`flush ${temporary}`, sh`mv -f ${temporary} ${path}`].join(" && ");
}
