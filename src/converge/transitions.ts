// The one rule for what starts, restarts and stops. `diff`, `preview` and every command use it.
import { readAtStart, servedFolder } from "../hermes/profile-folders.js";
import type { ServiceItem } from "./declaration.js";

/** A service that is up. Leave `restartOn` out to say that it must restart, as after a hand edit. */
export type Supervised = Pick<ServiceItem, "manager" | "state" | "watches" | "gateway"> &
  Partial<Pick<ServiceItem, "restartOn" | "definition">>;

export interface Transition {
  name: string;
  action: "start" | "restart" | "stop";
}

/** `applied` has the services that are up, and `declared` those that should be, both by name. It is pure. */
export function transitionsOf(
  applied: Record<string, Supervised>,
  declared: Record<string, Supervised>,
  changedPaths: readonly string[],
): Transition[] {
  const hasChanged = (watched: string): boolean => changedPaths.some((path) => `${path}/`.startsWith(`${watched}/`));
  const actionFor = (was?: Supervised, is?: Supervised): Transition["action"] | undefined => {
    if (!is) return "stop";
    if (is.state === "waiting") return was?.state === "running" ? "stop" : undefined;
    if (was?.state !== "running") return "start";
    return isRedefined(was, is) || watchedBy(was, is).some(hasChanged) ? "restart" : undefined;
  };
  return Object.keys({ ...applied, ...declared })
    .sort()
    .flatMap((name) => {
      const action = actionFor(applied[name], declared[name]);
      return action ? { name, action } : [];
    });
}

/** systemd can load a new definition without a restart, if the settings are the same. launchd cannot. */
function isRedefined(was: Supervised, is: Supervised): boolean {
  return was.restartOn !== is.restartOn || (is.manager !== "systemd" && was.definition !== is.definition);
}

/** A shared gateway also watches the profiles that it serves, and those that it is to give up. */
function watchedBy(was: Supervised, { watches = [], gateway }: Supervised): string[] {
  const profiles = gateway ? [was.gateway, gateway].flatMap((role) => role?.profiles ?? []) : [];
  const folders = profiles.map((name) => servedFolder(gateway!.home, name));
  return [...watches, ...folders.flatMap((folder) => readAtStart.map((name) => `${folder}/${name}`))];
}

/** What becomes of the services that are running, by name, as reports and receipts list it. */
export interface Interruptions {
  restarts: string[];
  stops: string[];
}

export function interruptionsIn(transitions: readonly Transition[]): Interruptions {
  const named = (wanted: Transition["action"]): string[] =>
    transitions.flatMap(({ name, action }) => (action === wanted ? name : []));
  return { restarts: named("restart"), stops: named("stop") };
}
