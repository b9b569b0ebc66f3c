// What a preview found on a host, in the inventory's terms.
import { posix } from "node:path";
import type { Change } from "../../converge/change.js";
import { servedFolder, defaultProfile } from "../../hermes/profile-folders.js";
import type { Edit } from "./edits.js";
import { widens } from "./widening.js";

export interface Homes {
  home: string;
  hermesHome: string;
}

/** Whether it only follows from the inventory's keys, in a file that hermes-fleet writes for itself. */
export function isOwnFile({ kind, action, cause, setting = "", isOperatorsText }: Change): boolean {
  if (cause === "edited" || isOperatorsText !== undefined || setting.startsWith("services.")) return false;
  return kind === "file" || kind === "lock" || (kind === "service" && action !== "change" && !setting);
}

export function editOf(change: Change, homes?: Homes): Edit {
  const { profile, action, observed: before, declared: after, diff } = change;
  const path = pathOf(change, homes);
  const isWider = widens(
    path.flatMap((part) => part.split(".")),
    before,
    after,
  );
  return { profile, key: path.join("."), action, before, after, diff, ...(isWider && { widens: true }) };
}

function pathOf({ kind, item, key, profile, setting }: Change, homes?: Homes): string[] {
  const short = (path: string, folder: string | undefined, start: string): string =>
    folder && path.startsWith(`${folder}/`) ? start + path.slice(folder.length + 1) : path;
  const inHome = short(item, homes?.home, "~/");
  const inProfile = short(item, homes && servedFolder(homes.hermesHome, profile ?? defaultProfile), "");
  const withKey = (name: string): string[] => [key ? `${name}: ${key}` : name];
  if (kind === "keys" && key && key !== "mode" && !setting)
    return [posix.basename(item) === ".env" ? "env" : "config", key];
  if (kind === "job" && key && !setting) return ["jobs", key];
  if (kind === "plugin" && !key) return ["plugins", posix.basename(item)];
  if (kind === "installer") return ["installers", item.replace(/^installer /, "")];
  if (kind === "sandbox" && setting) return [setting];
  if (kind === "profile") return withKey("profile");
  if (kind === "persona") return withKey("persona");
  return withKey(["skill", "script"].includes(kind) && inProfile !== item ? inProfile : inHome);
}
