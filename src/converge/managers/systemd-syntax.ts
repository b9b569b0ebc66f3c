import type { Machine } from "../declaration.js";

export function unitPath(machine: Machine, unit: string): string {
  return `${machine.home}/.config/systemd/user/${unit}`;
}

/** For directives that take the rest of the line, where only `%` is special. */
export function unitText(text: string): string {
  return text.replaceAll("%", "%%");
}

/** For directives that take quoted words. */
export function unitString(text: string): string {
  const escaped = unitText(text)
    .replace(/["\\]/g, "\\$&")
    .replace(/\p{Cc}/gu, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return `"${escaped}"`;
}

/** A command line for `ExecStart=`, where `$` is special too. */
export function unitWords(command: string[]): string {
  // systemd refuses some characters in the program's own path, but none in an argument.
  const words = /["'\\$*?[]/.test(command[0] ?? "") ? ["/bin/sh", "-c", 'exec "$0" "$@"', ...command] : command;
  return words.map((word) => unitString(word).replaceAll("$", "$$$$")).join(" ");
}
