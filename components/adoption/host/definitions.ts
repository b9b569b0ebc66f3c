// The units, plists and cron lines on a host that run a Hermes gateway and are not ours.
import { posix } from "node:path";
import { hostScript, onMac, type Machine, type Observed, type Probe } from "../../../src/converge/index.js";
import { hermesHomeOf, servedFolder } from "../../../src/hermes/profile-folders.js";
import { readPlist, readUnit, runsGateway, unquoted, type ServiceText } from "./service-text.js";

export interface Definition extends Pick<ServiceText, "command" | "variables" | "variableFiles" | "settings"> {
  path: string;
  /** The unit's name, or the job's label. */
  name: string;
  /** The file is outside the account's home, so only root can change it. */
  needsRoot: boolean;
  /** The account that a system-wide service runs as. */
  user?: string;
  /** The folder that it serves, where that can be told. */
  folder?: string;
  /** Why `folder` is unknown, for a gateway that runs on this host as this account. */
  doubt?: string;
  /** The service runs the gateway through a script, which may do other things too. */
  isWrapper: boolean;
  /** The units that stop with it, or cannot start without it. */
  dependents: string[];
  /** Its drop-ins, and the links that start it at boot. */
  parts: string[];
  /** The launchd domains that hold it, or `systemd` while it runs or is being restarted. */
  upIn: string[];
  pid?: number;
}

const listing = (machine: Machine): string =>
  `(\n${hostScript("adoption/services")}\n${onMac(machine) ? "list_plists" : "list_units"}\nlist_cron_lines\n)`;

export function definitionsProbe(machine: Machine): Probe {
  return { script: listing(machine) };
}

export function definitionsIn(observed: Observed, machine: Machine): Definition[] {
  return parseDefinitions(observed.output(listing(machine)), machine);
}

/** Stands for the path of the account's cron lines. */
export const crontab = "the crontab";

const stockName = /^(hermes-gateway|ai\.hermes\.gateway)(-[\w-]+)?\.(service|plist)$/;
const runsElsewhere = /^\S*\b(ssh|docker|podman)\s/;

export function parseDefinitions(output: string, machine: Machine): Definition[] {
  return output
    .split(/^(?=file )/m)
    .filter(Boolean)
    .flatMap((block): Definition | [] => {
      const lines = (word: string): string[] =>
        block.split("\n").flatMap((line) => (line.startsWith(`${word} `) ? line.slice(word.length + 1) : []));
      const [path = ""] = lines("file");
      const file = posix.basename(path);
      const text = onMac(machine) ? readPlist(lines("text").join("")) : readUnit(lines("text"), machine);
      const script = lines("script").map(unquoted);
      const isDirect = stockName.test(file) || runsGateway(text.command);
      if (!isDirect && !script.some(runsGateway)) return [];

      const state = lines("state").join("\n");
      const needsRoot = path !== crontab && !path.startsWith(`${machine.home}/`);
      const isSystemWide = needsRoot && !path.startsWith("/Library/LaunchAgents/");
      const user = isSystemWide ? (text.user ?? "root") : undefined;
      const ownHome = (user ?? machine.user) === machine.user ? machine.home : undefined;
      return {
        ...text,
        path,
        name: text.name ?? file.replace(/\.plist$/, ""),
        needsRoot,
        user,
        ...whereItServes(text, script, { fromFiles: lines("home"), unread: lines("unread") }, ownHome),
        isWrapper: !isDirect,
        dependents: [...new Set(lines("dependent").map((one) => posix.basename(one.replace(/\.d\/[^/]+$/, ""))))],
        parts: lines("part"),
        upIn: /^ActiveState=(activ|reload)/m.test(state) ? ["systemd"] : lines("loaded"),
        pid: Number(/^MainPID=(\d+)/m.exec(state)?.[1]) || undefined,
      };
    });
}

/** Follows systemd and sh: a file of variables overrides the unit's own, and a command or script overrides both. */
function whereItServes(
  { command, variables }: ServiceText,
  script: string[],
  files: { fromFiles: string[]; unread: string[] },
  ownHome: string | undefined,
): Pick<Definition, "folder" | "doubt"> {
  if (runsElsewhere.test(command) && !variables.HERMES_HOME) return {};
  const doubting = (doubt: string): Pick<Definition, "doubt"> => (ownHome ? { doubt } : {});
  const commands = [command, ...script];
  const inCommand = commands.flatMap((line) => /\bHERMES_HOME=([^\s;]+)/.exec(line)?.[1] ?? []).at(-1);
  if (!inCommand && files.unread.length > 0 && !variables.HERMES_HOME)
    return doubting(`${files.unread[0]} cannot be read`);
  if (!inCommand && script.some((line) => /^(\.|source) (?!\S*\/activate\b)/.test(line)))
    return doubting("its script reads another file");
  const stated = inCommand ?? (files.fromFiles.map((one) => unquoted(one).trim()).at(-1) || variables.HERMES_HOME);
  const home = (stated ?? "~/.hermes").replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, () => ownHome ?? "~");
  if (!/^\/[^$`]*$/.test(home)) return doubting("its HERMES_HOME is worked out when it starts");
  const folder = posix.resolve(home);
  const profile = /hermes.*\s(?:-p|--profile)[ =]([\w-]+)/.exec(commands.find(runsGateway) ?? command)?.[1];
  return { folder: profile ? servedFolder(hermesHomeOf(folder), profile) : folder };
}

export function doubtNote({ path, doubt }: Definition): string[] {
  return doubt ? [`${path} runs a Hermes gateway, and which home it would serve cannot be told: ${doubt}`] : [];
}
