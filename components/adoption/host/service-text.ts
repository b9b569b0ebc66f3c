// What a unit or a plist says, and whether that is a gateway.
import * as z from "zod";
import type { Machine } from "../../../src/converge/index.js";
import { parseJson, type Json, type JsonMap } from "../../../src/json.js";

export interface ServiceText {
  name?: string;
  user?: string;
  command: string;
  variables: Record<string, string>;
  variableFiles: string[];
  /** What it sets beyond running and restarting the program, such as limits and sandboxing. */
  settings: Record<string, Json>;
}

export const unquoted = (text: string): string => text.replace(/["'\\]/g, "");

// Matches `hermes` as a whole word, then any of its global options, then the `gateway` command.
const gatewayCommand =
  /(?:^|[\s/(])(?:hermes|hermes_cli\.main|hermes_cli\/main\.py)((?:\s+(?:-p|--profile)\s+\S+|\s+--?[\w-]+(?:=\S+)?)*)\s+gateway(?:\s+run\b|\s+-(?!h\b|-help\b)|\s*(?:$|[;&|>)]|\d>))/;

export const runsGateway = (command: string): boolean => gatewayCommand.test(command);

const supervising =
  /^(Type|User|Group|ExecStart|ExecReload|ExecStopPost|WorkingDirectory|Environment(File)?|Restart\w*|Kill\w+|Timeout\w+|Watchdog\w+|NotifyAccess|Success\w+|Standard\w+|Syslog\w+|StartLimit\w+|PIDFile)$/;

export function readUnit(lines: string[], { home }: Machine): ServiceText {
  const joined = lines.join("\n").replace(/\\\n/g, " ");
  const unit = joined.replace(/%([h%])/g, (_, letter) => (letter === "h" ? home : "%"));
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
    settings: serviceSettings(joined),
  };
}

const listDirective = /Paths$|^(SystemCallFilter|RestrictAddressFamilies|IPAddress\w+|CapabilityBoundingSet)$/;

/** A directive that is given several times adds to a list. */
function serviceSettings(unit: string): Record<string, string> {
  const settings: Record<string, string> = {};
  for (const section of unit.split(/^(?=[ \t]*\[)/m).filter((one) => one.trimStart().startsWith("[Service]"))) {
    for (const [, name = "", value = ""] of section.matchAll(/^[ \t]*([A-Z]\w*)[ \t]*=[ \t]*(.*?)[ \t]*$/gm)) {
      const isList = listDirective.test(name);
      if (!supervising.test(name))
        settings[name] = isList && value && settings[name] ? `${settings[name]} ${value}` : value;
    }
  }
  return settings;
}

const plistSchema = z.looseObject({
  Label: z.string().optional(),
  UserName: z.string().optional(),
  ProgramArguments: z.array(z.string()).default([]),
  EnvironmentVariables: z.record(z.string(), z.coerce.string()).default({}),
});
const limiting = /^((Soft|Hard)ResourceLimits|Nice|Umask|LowPriority\w+|ProcessType)$/;

export function readPlist(json: string): ServiceText {
  const plist = parseJson(plistSchema, json);
  // launchd may still run what the file said before it was damaged, so one with Hermes's own name still counts.
  if (!plist) return { command: "", variables: {}, variableFiles: [], settings: {} };
  const { Label, UserName, ProgramArguments, EnvironmentVariables, ...rest } = plist;
  const command = unquoted(ProgramArguments.join(" "));
  const settings = Object.fromEntries(Object.entries(rest).filter(([key]) => limiting.test(key))) as JsonMap;
  return { name: Label, user: UserName, command, variables: EnvironmentVariables, variableFiles: [], settings };
}
