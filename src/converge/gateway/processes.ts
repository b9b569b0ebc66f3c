// Hermes runs jobs, kanban workers and background commands so that they outlive its gateway. They may outlive a
// restart, but not an agent that is taken out of service.
import { defaultProfile, profileAt } from "../../hermes/profile-folders.js";
import { sh } from "../../shell.js";
import { templateSource } from "../../templates.js";
import { systemOf, type GatewayRole } from "../declaration.js";
import type { Site } from "../kind.js";
import type { Layout } from "../layout.js";
import { PlanPart, type Move } from "../plan.js";
import { hostScript } from "../scripts.js";

/** Some of the agents in one Hermes home. */
export interface Agents {
  hermesHome: string;
  /** The profiles' names, which may include `everyProfile`. */
  profiles: string[];
}

/** Stands for every profile in the home, except those that still have a running gateway of their own. */
export const everyProfile = "*";

type Served = Pick<GatewayRole, "home" | "profiles">;

export const agentsIn = (hermesHome: string, profile = everyProfile): Agents => ({ hermesHome, profiles: [profile] });

function agentsServedBy({ home, profiles = [] }: Served): Agents {
  const { hermesHome = home, profile = defaultProfile } = profileAt(home) ?? {};
  return { hermesHome, profiles: [profile, ...profiles] };
}

/**
 * The agents that a change takes out of service, given the gateways before and after it, and the folders that it
 * moves. `leftHome` is a home that we stop managing, whether or not a gateway of ours was serving it.
 */
export function agentsLeaving(
  before: Served[],
  after: Served[],
  moves: readonly Move[] = [],
  leftHome?: string,
): Agents[] {
  const served = [...before.map(agentsServedBy), ...(leftHome ? [agentsIn(leftHome, defaultProfile)] : [])];
  const parked = moves.flatMap(({ from }) => (profileAt(from) ? agentsServedBy({ home: from }) : []));
  const homes = new Set([...served, ...parked].map(({ hermesHome }) => hermesHome));
  return [...homes].flatMap((hermesHome) => {
    const within = (all: Agents[]): string[] =>
      all.flatMap((one) => (one.hermesHome === hermesHome ? one.profiles : []));
    const staying = within(after.map(agentsServedBy));
    const unserved = within(served).filter((profile) => !staying.includes(profile));
    const isWhole = staying.length === 0 && unserved.includes(defaultProfile);
    const profiles = [...new Set([...unserved, ...within(parked), ...(isWhole ? [everyProfile] : [])])];
    return profiles.length > 0 ? [{ hermesHome, profiles }] : [];
  });
}

export interface ProcessScripts {
  /** Runs before the agents' services stop. It lists their processes in `known_processes`, which `end` reads. */
  note: string;
  /** Runs after the agents' services stop. It ends their processes, and fails if any is left. */
  end: string;
}

export function processScripts({ hermesHome, profiles }: Agents, { machine, layout }: Site): ProcessScripts {
  const functions = hostScript("host/processes", {
    system: systemOf(machine),
    classifier: templateSource("host/processes.awk"),
  });
  const containers = profiles.includes(everyProfile)
    ? [stopCommands(layout)]
    : profiles.map((profile) => stopCommands(layout, profile));
  return {
    note: [functions, sh`note_processes ${hermesHome}`].join("\n"),
    end: [functions, ...containers, sh`end_processes ${hermesHome} ${profiles}`].join("\n"),
  };
}

/** Ends the agents' processes once the plan's services have stopped, and before any folder moves. */
export function endProcesses(agents: Agents, { scripts }: PlanPart, site: Site): void {
  const { note, end } = processScripts(agents, site);
  scripts.beforeStop.push(note);
  scripts.afterStop.push(end);
}

/** Shell that ends the containers in which `hermes` commands run, where the current release is an image. */
export function stopCommands({ current }: Layout, profile?: string): string {
  return sh`[ ! -x ${current}/container ] || ${current}/container stop-commands ${profile ?? []}`;
}
