// Typos in the names of Hermes's settings. `scripts/hermes-keys` takes the names from the real releases.
import { distance } from "fastest-levenshtein";
import { cached, memoized } from "../cache.js";
import { isMap } from "../json.js";
import { isSecretRef } from "../secrets/reference.js";
import { templateSource } from "../templates.js";
import { nearest } from "../wording.js";

type Part = "config" | "env" | "skills";
type Table = { releases: Record<string, Record<Part, string>>; lookalikes: string };

/** Hermes's default for `model` is a text, so its keys are not among the defaults. */
const modelKeys = "default provider base_url api_key api_mode context_length max_tokens"
  .split(" ")
  .map((key) => `model.${key}`);
const sectionsWithNoDefault = [
  "mcp_servers",
  "platforms",
  "plugins",
  "platform_toolsets",
  "custom_providers",
  "fallback_model",
];

const table = memoized((file: string) => {
  const { releases, lookalikes } = JSON.parse(templateSource(file)) as Table;
  const all = Object.values(releases).flatMap(({ config, env }) => `${config} ${env}`.split(" "));
  return { releases, lookalikes: new Set(lookalikes.split(" ")), inAnyRelease: new Set([...all, ...modelKeys]) };
});

const seriesOf = (version: string): number => Number(version.split(".")[0]) * 1000 + Number(version.split(".")[1]);

/** Those of the newest release that is no newer than this one. */
export const namesOf = memoized((version: string): Record<Part, string[]> => {
  const releases = Object.entries(table("hermes/keys.json").releases);
  const [, names] = releases.findLast(([one]) => seriesOf(one) <= seriesOf(version)) ?? releases[0]!;
  const config = [...names.config.split(" "), ...modelKeys, ...sectionsWithNoDefault];
  return { config, env: names.env.split(" "), skills: names.skills.split(" ") };
});

const answers = new Map<string, string | undefined>();

/** The key that was probably meant. `parents` are those of a key of config.yaml, and undefined for a variable. */
function meantBy(name: string, parents: string[] | undefined, version: string): string | undefined {
  const prefix = parents?.map((parent) => `${parent}.`).join("") ?? "";
  return cached(answers, `${version} ${parents ? "config" : "env"} ${prefix}${name}`, () => {
    const { lookalikes, inAnyRelease } = table("hermes/keys.json");
    const known = namesOf(version)[parents ? "config" : "env"];
    if (inAnyRelease.has(prefix + name) || known.includes(prefix + name) || lookalikes.has(name)) return undefined;
    const siblings = known.flatMap((key) =>
      key.startsWith(prefix) && !key.includes(".", prefix.length) ? key.slice(prefix.length) : [],
    );
    const meant = nearest(name, siblings);
    return meant && isSlip(name, meant, parents ? 2 : 1) ? meant : undefined;
  });
}

/** A number that is added makes another name, as in `OPENAI_API_KEY_2`. So does one other letter in a short prefix. */
function isSlip(typed: string, meant: string, most: number): boolean {
  const isSwap = [...typed].sort().join() === [...meant].sort().join();
  if (typed.replace(/_?\d+$/, "") === meant) return false;
  const [start = "", otherStart] = [typed, meant].map((name) => name.split("_")[0]);
  if (start !== otherStart && start.length <= 3 && !isSwap) return false;
  return isSwap || distance(typed.toLowerCase(), meant.toLowerCase()) <= most;
}

/** Each as its path, which starts with `config` or `env`, and the name that was probably meant. */
export function nearMissesIn({ config, env }: { config: object; env: object }, version: string): [string[], string][] {
  const inSection = (section: object, parents: string[]): [string[], string][] =>
    Object.entries(section).flatMap(([name, value]): [string[], string][] => {
      const meant = meantBy(name, parents, version);
      if (meant) return [[["config", ...parents, name], meant]];
      return isMap(value) && !isSecretRef(value) ? inSection(value, [...parents, name]) : [];
    });
  const variables = Object.keys(env).flatMap((name): [string[], string][] => {
    const meant = meantBy(name, undefined, version);
    return meant ? [[["env", name], meant]] : [];
  });
  return [...inSection(config, []), ...variables];
}
