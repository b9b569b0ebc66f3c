// The units and plists on a host that run a Hermes gateway and are not ours.
import { posix } from "node:path";
import * as z from "zod";
import { profileAt, servedFolder } from "../../hermes/profile-folders.js";
import { sh } from "../../shell.js";
import type { Machine } from "../declaration.js";
import type { Observed, Probe } from "../observe.js";

export interface Definition {
  path: string;
  /** The unit's name, or the job's label. */
  name: string;
  /** It lies outside the account's home, where only root can change it. */
  needsRoot: boolean;
  /** The account that it names, if it does. */
  user?: string;
  /** The folder that it serves, where its text says so. */
  folder?: string;
  command: string;
  /** The names of the variables that it sets, and the files that it reads more from. */
  environment: string[];
  /** Its drop-ins, and the links that start it at boot. */
  parts: string[];
  /** The launchd domains that hold it, or `systemd` while it runs or is being restarted. */
  upIn: string[];
  pid?: number;
}

const listUnits = ({ home }: Machine): string => sh`
  grep -D skip -ils hermes ${home}/.config/systemd/user/*.service /etc/systemd/system/*.service | while IFS= read -r file; do
    name=\${file##*/} manager=--user
    case $name in (hermes-fleet-*) continue ;; esac
    case $file in (/etc/*) manager=--system ;; esac
    printf 'file %s\\n' "$file"
    for part in "$file".d/*.conf "\${file%/*}"/*.wants/"$name"; do ! exists "$part" || printf 'part %s\\n' "$part"; done
    systemctl $manager show --property=ActiveState,MainPID -- "$name" </dev/null | sed 's/^/state /'
    awk '{ print "text " $0 }' "$file" "$file".d/*.conf
  done`;

const listPlists = ({ home }: Machine): string => sh`
  grep -D skip -ils hermes ${home}/Library/LaunchAgents/*.plist /Library/Launch*/*.plist | while IFS= read -r file; do
    case \${file##*/} in (ai.hermes.fleet.*) continue ;; esac
    printf 'file %s\\ntext %s\\n' "$file" "$(plutil -convert json -o - "$file" | tr -d '\\n')"
    label=$(plutil -extract Label raw "$file") || continue
    case $file in (/Library/LaunchDaemons/*) domains=system ;; (*) domains='gui user' ;; esac
    for domain in $domains; do
      printed=$(launchctl print "$(launchd_domain "$domain")/$label") || continue
      echo "loaded $domain"
      printf '%s\\n' "$printed" | sed -n 's/^.pid = /state MainPID=/p'
    done
  done`;

export const isMac = ({ platform }: Machine): boolean => platform.startsWith("darwin");
const listing = (machine: Machine): string => (isMac(machine) ? listPlists(machine) : listUnits(machine));

export function definitionsProbe(machine: Machine): Probe {
  return { script: listing(machine) };
}

export function definitionsIn(observed: Observed, machine: Machine): Definition[] {
  return parseDefinitions(observed.output(listing(machine)), machine);
}

interface Text {
  name?: string;
  user?: string;
  command: string;
  variables: Record<string, string>;
  variableFiles: string[];
}

const stockName = /^(hermes-gateway|ai\.hermes\.gateway)(-[\w-]+)?\.(service|plist)$/;
const runsGateway = /hermes.*\sgateway(\s+run\b|\s+-|\s*$)/i;
const runsElsewhere = /^\S*\b(ssh|docker|podman)\s/;

export function parseDefinitions(output: string, machine: Machine): Definition[] {
  return output
    .split(/^(?=file )/m)
    .filter(Boolean)
    .flatMap((block): Definition[] => {
      const lines = (word: string): string[] =>
        block.split("\n").flatMap((line) => (line.startsWith(`${word} `) ? line.slice(word.length + 1) : []));
      const [path = ""] = lines("file");
      const file = posix.basename(path);
      const text = isMac(machine) ? readPlist(lines("text").join("")) : readUnit(lines("text"), machine);
      if (!stockName.test(file) && !runsGateway.test(text.command)) return [];

      const state = lines("state").join("\n");
      const needsRoot = !path.startsWith(`${machine.home}/`);
      const isSystemWide = needsRoot && !path.startsWith("/Library/LaunchAgents/");
      const user = isSystemWide ? (text.user ?? "root") : undefined;
      return [
        {
          path,
          name: text.name ?? file.replace(/\.plist$/, ""),
          needsRoot,
          user,
          folder: folderOf(text, (user ?? machine.user) === machine.user ? `${machine.home}/.hermes` : undefined),
          command: text.command,
          environment: [...Object.keys(text.variables), ...text.variableFiles],
          parts: lines("part"),
          upIn: /^ActiveState=(activ|reload)/m.test(state) ? ["systemd"] : lines("loaded"),
          pid: Number(/^MainPID=(\d+)/m.exec(state)?.[1]) || undefined,
        },
      ];
    });
}

function folderOf({ command, variables, variableFiles }: Text, usualHome?: string): string | undefined {
  const mayBeAnywhere = variableFiles.length > 0 || runsElsewhere.test(command);
  const stated = /\bHERMES_HOME=(\S+)/.exec(command)?.[1] ?? variables.HERMES_HOME;
  const home = stated ?? (mayBeAnywhere ? undefined : usualHome);
  if (!home?.startsWith("/")) return undefined;
  const folder = posix.resolve(home);
  const profile = /hermes.*\s(?:-p|--profile)[ =]([\w-]+)/.exec(command)?.[1];
  return profile ? servedFolder(profileAt(folder)?.hermesHome ?? folder, profile) : folder;
}

const unquoted = (text: string): string => text.replace(/["'\\]/g, "");

function readUnit(lines: string[], { home }: Machine): Text {
  const unit = lines
    .join("\n")
    .replace(/\\\n/g, " ")
    .replace(/%([h%])/g, (_, letter) => (letter === "h" ? home : "%"));
  const values = (key: string): string[] =>
    [...unit.matchAll(new RegExp(`^[ \t]*${key}[ \t]*=(.*)$`, "gm"))].map(([, value]) => value!.trim());
  const assignments = values("Environment")
    .flatMap((line) => line.match(/(?:"(?:\\.|[^"\\])*"|'[^']*'|[^\s"'])+/g) ?? [])
    .flatMap((word) => [...word.replace(/"((?:\\.|[^"\\])*)"|'([^']*)'/g, "$1$2").matchAll(/^(\w+)=(.*)/g)]);
  return {
    user: values("User").at(-1),
    command: unquoted(values("ExecStart").at(-1) ?? ""),
    variables: Object.fromEntries(assignments.map(([, name, value]) => [name!, value!])),
    variableFiles: values("EnvironmentFile").map((file) => file.replace(/^-/, "")),
  };
}

const plistSchema = z.object({
  Label: z.string().optional(),
  UserName: z.string().optional(),
  ProgramArguments: z.array(z.string()).default([]),
  EnvironmentVariables: z.record(z.string(), z.coerce.string()).default({}),
});

function readPlist(json: string): Text {
  try {
    const { Label, UserName, ProgramArguments, EnvironmentVariables } = plistSchema.parse(JSON.parse(json));
    const command = unquoted(ProgramArguments.join(" "));
    return { name: Label, user: UserName, command, variables: EnvironmentVariables, variableFiles: [] };
  } catch {
    // launchd may still hold what the file said before it was damaged, so one with Hermes's own name still counts.
    return { command: "", variables: {}, variableFiles: [] };
  }
}

const setByHermes = /^(PATH|HOME|USER|LOGNAME|VIRTUAL_ENV|HERMES_HOME|HERMES_SUPERVISED_CHILD)$/;

/** What a person added to its environment, which our service would lack. Names only. */
export function environmentNote({ path, environment }: Definition): string[] {
  const added = environment.filter((name) => !setByHermes.test(name));
  if (added.length === 0) return [];
  return [`${path} gives its gateway ${added.join(", ")}, which is not carried over; declare what it needs under env`];
}
