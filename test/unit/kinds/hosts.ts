// What hosts answer to the probes that several kinds share.
import { fleet, home } from "../../support/planning.js";

export const gateway = "hermes-fleet-gateway.service";

/** systemd's answers for these enabled units, by their `ActiveState`. */
export function units(states: Record<string, "active" | "inactive" | "failed">) {
  const shown = Object.entries(states).map(
    ([name, state]) => `Id=${name}\nLoadState=loaded\nActiveState=${state}\nMainPID=${state === "active" ? 42 : 0}`,
  );
  const links = Object.keys(states).map((name) => `/home/agent/.config/systemd/user/default.target.wants/${name}`);
  return { "systemctl --user show": shown.join("\n\n"), ".d/*.conf": links.join("\n"), "/linger/": true as const };
}

/** A gateway's own report, as process 42. */
export const report = JSON.stringify({ pid: 42, gateway_state: "running", updated_at: "2026-03-01T00:00:00Z" });
export const reporter = { 'echo "$lineage $contained"': "42" };

/** Release folders, as `FOLDER METHOD VERSION EXTRAS OPTIONS SCHEMA RUNNABLE PM`. The first is the current one. */
export function releases(...lines: string[]) {
  return {
    "runnable=no": lines.map((line) => `${line} - - -\n`).join(""),
    [`readlink ${fleet}/current`]: `${fleet}/releases/${lines[0]!.split(" ")[0]}\n`,
  };
}

export const profileFolders = (...names: string[]) => ({
  "profiles/.off/*": names.map((name) => `${home}/profiles/${name}\n`).join(""),
});

export const hasData = (folder: string) => ({ [`exists ${folder}/state.db`]: true as const });
