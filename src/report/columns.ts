import { posix } from "node:path";
import type { Change } from "../converge/change.js";

/** The columns that every host has. */
export const usualColumns = ["Hermes", "Config", "Environment", "Services", "Files"];

const byKind: Record<string, string> = {
  release: "Hermes",
  service: "Services",
  rival: "Services",
  account: "Services",
  file: "Files",
  manifest: "Files",
  profile: "Profiles",
  skill: "Skills",
  job: "Jobs",
  script: "Jobs",
  plugin: "Plugins",
};

/** The column in which a change belongs. A kind that is not listed gets one of its own. */
export function columnOf({ kind, item }: Pick<Change, "kind" | "item">): string {
  if (kind === "keys") return posix.basename(item) === ".env" ? "Environment" : "Config";
  return byKind[kind] ?? capitalised(kind);
}

export function capitalised(name: string): string {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|-/g, " ").toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}
