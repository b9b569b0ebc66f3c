// Hermes loads the agent's plugins, hooks and venv, so our own commands run it in the agent's sandbox too.
import { layoutOf, type Target } from "../../../src/converge/index.js";
import { defaultProfile } from "../../../src/hermes/profile-folders.js";
import { sh } from "../../../src/shell.js";
import { sandboxNameOf, type Sandbox } from "../confinement.js";
import { launcherOf } from "../mechanism.js";
import { mechanismOf } from "../mechanisms.js";

type Declared = Pick<Target, "machine" | "sandboxes" | "release" | "profiles">;

const subshell = (command: string, script: string): string => `(set -- ${command}\n${script})`;

/**
 * Shell that runs a command in a profile's sandbox. `command` is shell words, with `env` for any variables. `release`
 * is the folder of the release that it runs, if that is not the current one.
 */
export function inSandbox(target: Declared, profile: string, command: string, release?: string): string {
  const { machine, sandboxes = {}, profiles } = target;
  const mechanism = mechanismOf(machine);
  const name = sandboxNameOf(sandboxes, profile);
  if (name) return subshell(command, mechanism.script(sandboxes[name]!, machine, release));
  if (target.release) {
    // A profile that is about to be parked, or that nobody declared, runs as if it shared the host's gateway.
    const host = profiles?.states[profile] === "standalone" ? undefined : sandboxes[defaultProfile];
    return host ? subshell(command, mechanism.script({ ...host, profiles: [profile] }, machine, release)) : command;
  }
  if (profiles?.states[profile]) return command;
  // This scope only adds to an agent, so the host says which sandbox that has.
  const launchers = [profile, defaultProfile].map((one) => launcherOf(one, machine));
  return subshell(
    command,
    sh`for file in ${launchers}; do [ ! -f "$file" ] || exec /bin/sh "$file" - - "$@"; done; exec "$@"`,
  );
}

/**
 * The same for a command that has a release's folder as its Hermes home, to build or ask something for all agents. It
 * loads the venv that they can write, so it is `guarded` if any of them is confined, and may write only what a build does.
 */
export function inBuildSandbox(target: Declared, release: string, command: string): string {
  const { machine, sandboxes = {} } = target;
  const mechanism = mechanismOf(machine);
  const [any] = Object.values(sandboxes);
  if (target.release && !any) return command;
  const write = [
    ...["installs", "future-home", "cache", "logs"].map((name) => `${release}/${name}`),
    `${layoutOf(machine).tools}/cache`,
  ];
  const { hermesHome = `${machine.home}/.hermes`, backups } = any ?? {};
  const sandbox: Sandbox = { level: "guarded", hermesHome, profiles: [defaultProfile], backups, needs: { write } };
  const unlessConfined = any ? "" : sh`[ -f ${launcherOf(defaultProfile, machine)} ] || exec "$@"\n`;
  return subshell(command, unlessConfined + mechanism.script(sandbox, machine, release));
}
