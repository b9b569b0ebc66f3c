import * as z from "zod";
import type { Items } from "../../src/converge/declaration.js";
import { joinKey, splitKey } from "../../src/formats/key-path.js";
import { servedFolder } from "../../src/hermes/profile-folders.js";
import { defaultSettings, profileSettings } from "../profiles/inherit.js";
import { agentsOf, profilesOf } from "../profiles/layout.js";
import type { ProfileSpec } from "../profiles/schema.js";
import { leavesOf } from "../settings/schema.js";
import type { HostSpec, Parsed, Place } from "../spec/feature.js";
import type { Refuse } from "../spec/refuse.js";

export const itemKinds = ["mcpServers", "plugins", "jobs", "skills", "profiles", "channels"] as const;
export type ItemKind = (typeof itemKinds)[number];

export const exclusiveShape = {
  exclusive: z
    .array(z.enum(itemKinds))
    .optional()
    .describe("Kinds of thing that the host may have only as declared. An apply parks or saves any other."),
};

const absentKey = z
  .string()
  .regex(
    /^(env\.[A-Za-z_]\w*|config(\.([\w-]+|"[\w .:/@-]+"))+)$/,
    "must be a variable or a key of config.yaml, such as env.HERMES_YOLO_MODE or config.approvals.mode",
  );

export const absentShape = {
  absent: z
    .array(absentKey)
    .optional()
    .describe("Keys that this agent must not have, as `env.NAME` or `config.KEY`. An apply removes them."),
};

declare module "../profiles/schema.js" {
  interface AgentSpec extends Parsed<typeof absentShape> {}
}

/** Where to look for what the inventory does not declare. */
export interface Survey {
  hermesHome: string;
  /** The declared profiles, whose settings the `keys` kind already reads. */
  profiles: string[];
  /** The variables that the services give every agent. */
  environment?: Record<string, string>;
  /** What to list in each profile, beside its settings. */
  lists: (ItemKind | "pairing")[];
}

declare module "../../src/converge/declaration.js" {
  interface Items {
    survey?: Survey;
    exclusive?: Partial<Record<ItemKind, true>>;
    /** Dotted keys, by the absolute path of their file. */
    absent?: Record<string, string[]>;
  }
}

/** Whether one dotted key is the other, or lies within it. */
export const overlap = (a: string, b: string): boolean => `${a}.`.startsWith(`${b}.`) || `${b}.`.startsWith(`${a}.`);

export function checkAbsent(host: HostSpec, refuse: Refuse): void {
  for (const { prefix, state, settings } of agentsOf(host)) {
    if (!settings.absent) continue;
    const whole = state === "default" ? defaultSettings(host) : profileSettings(host, settings as ProfileSpec);
    const declared = leavesOf({ ...whole }).map(([path]) => joinKey(path));
    for (const [index, key] of settings.absent.entries()) {
      const at = [...`${prefix}absent`.split("."), index];
      const clash = declared.find((one) => overlap(one, joinKey(splitKey(key))));
      if (clash) refuse(at, `names ${key}, but ${clash} is declared; remove one, or set it to null if it is inherited`);
      if (key === "config._config_version") refuse(at, "belongs to Hermes, which sets it when it migrates");
    }
  }
}

export function audit(spec: HostSpec, { hermesHome }: Place): Items {
  const lists = itemKinds.filter((kind) => spec.exclusive?.includes(kind));
  const absent: Record<string, string[]> = {};
  for (const { profile, settings } of agentsOf(spec)) {
    for (const [file, ...path] of [...new Set(settings.absent)].map(splitKey)) {
      const name = file === "env" ? ".env" : "config.yaml";
      (absent[`${servedFolder(hermesHome, profile)}/${name}`] ??= []).push(joinKey(path));
    }
  }
  const { environment } = spec.gateway;
  const profiles = profilesOf(spec).map(([name]) => name);
  return {
    survey: { hermesHome, profiles, lists, ...(Object.keys(environment).length > 0 && { environment }) },
    ...(lists.length > 0 && { exclusive: Object.fromEntries(lists.map((kind) => [kind, true])) }),
    ...(Object.keys(absent).length > 0 && { absent }),
  };
}
