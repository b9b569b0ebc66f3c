import type { Target } from "../../converge/declaration.js";
import { layoutOf } from "../../converge/layout.js";
import type { Finding, StatusCheck } from "../../converge/status-check.js";
import { sh } from "../../shell.js";

/** A disk is low when it has less than both. The share keeps a small volume from being low while nearly empty. */
const thresholds = [
  { level: "failing", kilobytes: 1024 ** 2, share: 0.1 },
  { level: "warning", kilobytes: 3 * 1024 ** 2, share: 0.2 },
] as const;

const measure = (folder: string): string => sh`[ ! -d ${folder} ] || LC_ALL=C df -Pk ${folder}`;
const weigh = (folder: string): string => sh`may_walk ${folder} && du -sk ${folder}/`;
const weighIfThere = (folder: string): string => `${sh`[ ! -d ${folder} ]`} || ${weigh(folder)}`;

function foldersOf({ machine, release }: Target): { all: string[]; logs: string } {
  const data = release?.hermesHome ?? machine.home;
  const logs = `${data}/logs`;
  return { all: [machine.home, data, logs], logs };
}

/** The disks that have the account's home, the agent's data and its logs. It says nothing while they have room. */
export const diskCheck: StatusCheck = {
  probes(target) {
    const { all, logs } = foldersOf(target);
    return [...all.map(measure), weigh(logs)].map((script) => ({ script }));
  },

  findings(target, observed) {
    const { all, logs } = foldersOf(target);
    const listings = all.map((folder) =>
      observed.succeeded(measure(folder)) ? observed.output(measure(folder)) : "?",
    );
    return judgeDisks(listings, Number.parseInt(observed.output(weigh(logs))) || 0);
  },
};

/** What we keep for a person to look at, and so never delete. */
function keptFolders({ machine, release }: Target): [what: string, folder: string][] {
  const restores: [string, string][] = release
    ? [["homes that restores replaced", `${release.hermesHome}.restores`]]
    : [];
  return [["copies of files that applies replaced", layoutOf(machine).saved], ...restores];
}

export const keptCheck: StatusCheck = {
  probes: (target) => keptFolders(target).map(([, folder]) => ({ script: weighIfThere(folder) })),

  findings: (target, observed) =>
    keptFolders(target).flatMap(([what, folder]): Finding[] => {
      const kilobytes = Number.parseInt(observed.output(weighIfThere(folder)));
      const text = `${what} take ${size(kilobytes)} in ${folder}; delete those that you do not need`;
      return kilobytes >= 1024 ? [{ topic: "disk", level: "ok", text }] : [];
    }),
};

/** Takes what `df -Pk` printed for each folder, which is nothing for one that is absent. */
export function judgeDisks(listings: string[], logKilobytes: number): Finding[] {
  const byMount = new Map<string, Finding>();
  for (const listing of listings.filter(Boolean)) {
    const [, total, free, mount] = / (\d+) +\d+ +(-?\d+) +\d+% +(\/.*)$/m.exec(listing) ?? [];
    if (!mount) {
      byMount.set("", { topic: "disk", level: "unknown", text: "df did not say how much of the disk is free" });
      continue;
    }
    const low = thresholds.find(({ kilobytes, share }) => Number(free) < Math.min(kilobytes, share * Number(total)));
    if (!low) continue;
    const room = `${size(Number(free))} free of ${size(Number(total))} on ${mount}`;
    const text = `low on disk: ${room}; Hermes's logs take ${size(logKilobytes)}`;
    byMount.set(mount, { topic: "disk", level: low.level, text });
  }
  return [...byMount.values()];
}

function size(kilobytes: number): string {
  const megabytes = Math.max(0, kilobytes) / 1024;
  return megabytes < 1024 ? `${Math.floor(megabytes)} MB` : `${(megabytes / 1024).toFixed(1)} GB`;
}
