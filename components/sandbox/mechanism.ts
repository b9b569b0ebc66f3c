import type { Machine } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import type { Sandbox } from "./confinement.js";

/** The script that starts a program in a sandbox: `/bin/sh LAUNCHER SERVICE LISTENS PROGRAM...`. `-` stands for none. */
export const launcherOf = (name: string, machine: Machine): string => `${layoutOf(machine).root}/sandbox/${name}`;

/** How one system enforces a `Confinement`. All of it is pure. */
export interface Mechanism {
  /** The text of the sandbox's launcher, and of whatever that needs, by path. The launcher becomes its program. */
  files(name: string, sandbox: Sandbox, machine: Machine): Record<string, string>;
  /** Shell that becomes `"$@"` in the sandbox. It needs none of those files, since a migration runs before the swap. */
  script(sandbox: Sandbox, machine: Machine, release?: string): string;
}
