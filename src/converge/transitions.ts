// The one rule for what starts, restarts and stops. `diff`, `preview` and every command use it.
import { readAtStart, servedFolder } from "../hermes/profile-folders.js";
import { abilitiesOf } from "../hermes/releases.js";
import type { Declaration, ServiceItem } from "./declaration.js";
import { layoutOf } from "./layout.js";

/** A service that is up. Leave `restartOn` out to say that it must restart, as after a hand edit. */
export type Supervised = Pick<ServiceItem, "manager" | "state" | "watches" | "gateway"> &
  Partial<Pick<ServiceItem, "restartOn" | "definition">>;

export interface Transition {
  name: string;
  action: "start" | "restart" | "stop";
}

/** The keys that an apply sets or removes. Together, those of one file are one entry among the changed paths. */
export interface KeyChanges {
  target: Pick<Declaration, "machine" | "release">;
  keys: { path: string; key: string; isSecret?: boolean }[];
}

/**
 * `applied` has the services that are up, and `declared` those that should be, both by name. Without `keyChanges`, any
 * change to a watched file restarts. It is pure.
 */
export function transitionsOf(
  applied: Record<string, Supervised>,
  declared: Record<string, Supervised>,
  changedPaths: readonly string[],
  keyChanges?: KeyChanges,
): Transition[] {
  const actionFor = (was?: Supervised, is?: Supervised): Transition["action"] | undefined => {
    if (!is) return "stop";
    if (is.state === "waiting") return was?.state === "running" ? "stop" : undefined;
    if (was?.state !== "running") return "start";
    const paths = keyChanges ? unseenBy(is, changedPaths, keyChanges) : changedPaths;
    const hasChanged = (watched: string): boolean => paths.some((path) => `${path}/`.startsWith(`${watched}/`));
    return isRedefined(was, is) || watchedBy(was, is).some(hasChanged) ? "restart" : undefined;
  };
  return Object.keys({ ...applied, ...declared })
    .sort()
    .flatMap((name) => {
      const action = actionFor(applied[name], declared[name]);
      return action ? { name, action } : [];
    });
}

/** The changed paths, less each `config.yaml` in which a gateway will see every change without a restart. */
function unseenBy(service: Supervised, paths: readonly string[], { target, keys }: KeyChanges): readonly string[] {
  // A Cotal seat is a gateway too, but runs a Hermes of its own, and so does not watch the host's release.
  const runsRelease = service.gateway && service.watches?.includes(layoutOf(target.machine).current);
  if (!runsRelease || !target.release) return paths;
  const { readsAfresh } = abilitiesOf(target.release.version);
  const isSeen = (path: string): boolean => {
    const changed = keys.filter((one) => one.path === path);
    return changed.length > 0 && changed.every(({ key, isSecret }) => !isSecret && readsAfresh.includes(key));
  };
  // A path that is listed twice has changed for another reason too, such as a profile that returns to service.
  const isListedOnce = (path: string): boolean => paths.indexOf(path) === paths.lastIndexOf(path);
  return paths.filter((path) => !(path.endsWith("/config.yaml") && isSeen(path) && isListedOnce(path)));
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
