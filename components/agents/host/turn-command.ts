// The one way in which a proof or a turn starts Hermes on a host.
import { posix } from "node:path";
import type { Host } from "../../../src/converge/index.js";
import { defaultProfile } from "../../../src/hermes/profile-folders.js";
import { sh } from "../../../src/shell.js";
import { inSandbox } from "../../sandbox/host/run.js";
import type { DeclaredAgent } from "../declared.js";

declare module "../../../src/converge/declaration.js" {
  interface Items {
    /** The gateways' variables, such as `PATH` or a proxy, which a Hermes that runs outside them needs too. */
    hermesEnvironment?: Record<string, string>;
  }
}

export interface CommandOptions {
  variables?: Record<string, string>;
  /** Keep the arguments out of the list of processes. A container's cannot be. */
  hidesArguments?: boolean;
}

export const hermesHomeOf = ({ profile, folder }: DeclaredAgent): string =>
  profile === defaultProfile ? folder : posix.dirname(posix.dirname(folder));

/** Shell that runs a script in the agent's sandbox, where none of our functions exist. Its text stays out of argv. */
export function asAgent(host: Host, agent: DeclaredAgent, script: string): string {
  return `${sh`printf '%s\\n' ${script}`} | ${inSandbox(host.target, agent.profile, "/bin/sh -s")}`;
}

/** For `asAgent`: one command that runs the current release as this agent, with no input. */
export function hermesCommand(host: Host, agent: DeclaredAgent, args: string[], options: CommandOptions = {}): string {
  const { layout, target } = host;
  const variables = { ...options.variables, ...target.hermesEnvironment, HERMES_HOME: hermesHomeOf(agent) };
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
  const words = ["-p", agent.profile, ...args];
  const start =
    options.hidesArguments && target.release && target.release.method !== "docker"
      ? withArgumentsOnInput(host, words)
      : sh`exec ${layout.hermes} ${words} </dev/null`;
  return `(${sh`cd ${agent.folder} && export ${assignments}`} && ${start})`;
}

/** Hermes takes a one-shot prompt only as an argument, so its Python reads a line that sets them and calls it. */
function withArgumentsOnInput({ layout }: Host, words: string[]): string {
  const argv = JSON.stringify(JSON.stringify(["hermes", ...words]));
  const line = `import json, sys; sys.argv = json.loads(${argv}); from hermes_cli.main import main; sys.exit(main())`;
  // Under a package manager, only the launcher knows the venv. Its console prompts once, before the line runs.
  return sh`printf '%s\\n' ${line} | if [ -d ${layout.current}/src/pm ]; then
      ${layout.hermes} --run-module code -q | sed '1s/^>>> //'
    else
      "$(readlink ${layout.current}/python)" -I -
    fi`;
}
