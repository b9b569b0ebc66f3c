// What an apply can change and `rollback` cannot put back.
import type { Manifest } from "../../converge/manifest.js";
import { fingerprint } from "../../hash.js";
import { defaultProfile, profileAt } from "../../hermes/profile-folders.js";

/** A hash for each such thing, by its name in words. A profile's own have `[profile NAME]` at the end. */
export type Marks = Record<string, string>;

type Section = Record<string, unknown> | undefined;

const byFolder = { content: "the persona, skills and scripts", plugins: "the plugins", jobs: "the scheduled jobs" };
const wholeSections = {
  localModel: "the local model",
  chorus: "the Chorus plugin",
  cotal: "the Cotal mesh",
  pmset: "the power settings",
  signing: "the signing identity",
  desktop: "the desktop app",
};

/** The mark of a gateway that was applied before its settings were recorded. */
const unknown = fingerprint([undefined]);

export function marksOf({ applied }: Pick<Manifest, "applied">): Marks {
  const section = (name: string): Record<string, unknown> => (applied as Record<string, Section>)[name] ?? {};
  const services = section("services") as Record<string, { restartOn: string; gateway?: { settings?: string } }>;
  const states = (section("profiles").states ?? {}) as Record<string, string>;
  const entries: [string, unknown][] = [
    ...Object.entries(byFolder).flatMap(([name, what]) =>
      Object.entries(section(name)).map(([folder, value]): [string, unknown] => [
        `${what} [profile ${profileAt(folder)?.profile ?? defaultProfile}]`,
        value,
      ]),
    ),
    ...Object.entries(states).map(([name, state]): [string, unknown] => [
      `whether and how it is served [profile ${name}]`,
      [state],
    ]),
    ...Object.entries(section("suppliedFiles")).map(([path, file]): [string, unknown] => [`the file ${path}`, file]),
    ...Object.entries(services).map(([name, { restartOn, gateway }]): [string, unknown] => [
      `the service ${name}`,
      [gateway ? gateway.settings : restartOn],
    ]),
    ...Object.entries(wholeSections).map(([name, what]): [string, unknown] => [what, section(name)]),
  ];
  const present = entries.filter(([, value]) => Object.keys(value as object).length > 0);
  return Object.fromEntries(present.map(([what, value]) => [what, fingerprint(value)]));
}

/** What is no longer as it was marked. With `profile`, what belongs to another profile does not count. */
export function changedSince(was: Marks, now: Marks, profile?: string): string[] {
  const concerns = (what: string): boolean =>
    profile === undefined || !what.includes("[profile ") || what.endsWith(`[profile ${profile}]`);
  return [...new Set([...Object.keys(was), ...Object.keys(now)])].filter(
    (what) => was[what] !== now[what] && was[what] !== unknown && concerns(what),
  );
}
