import { expect } from "vitest";
import { dependencies } from "../../../components/hermes/host/dependencies.js";
import { homeChange } from "../../../components/hermes/host/home-change.js";
import { loginPath } from "../../../components/hermes/host/login-path.js";
import { release, returningConfigs } from "../../../components/hermes/host/release.js";
import { keys } from "../../../components/settings/host/keys.js";
import { fleet, home, table } from "../../support/planning.js";
import { hasData, releases } from "./hosts.js";

const hermes = (version: string, hermesHome = home) => ({
  release: { version, method: "pypi" as const, installEnv: {}, extras: [], modules: [], hermesHome },
});
const [older, newer] = ["old pypi 0.18.2 - defaults 30 yes no", "new pypi 0.19.0 - defaults 33 yes no"];
const withPackageManager = "new pypi 0.19.0 - defaults 33 yes state";
const applied = (folder: string, version: string) => ({ release: { folder, description: `${version} from PyPI` } });
const lacksPython = { "has apt-get": "apt\npython\n" };
const config = `${home}/config.yaml`;
const enabling = (key: string) => ({
  changes: [{ kind: "keys", item: config, key, action: "add", cause: "pending" } as const],
});

const [parked, served] = [`${home}/profiles/.off/p`, `${home}/profiles/p`];
const returning = {
  now: { ...hermes("0.19.0"), keys: { [`${served}/config.yaml`]: {} } },
  after: [keys, release],
  scripts: releases(newer),
  earlier: { moves: [{ from: parked, to: served }] },
  files: { [`${parked}/config.yaml`]: "_config_version: 30\n" },
};

const profile = "/home/agent/.profile";
const onPath = { loginPath: { [profile]: true as const } };

export default [
  table("release", release, { now: hermes("0.19.0") }, [
    { when: "the host is new", then: { changes: ["add hermes (pending)"], stage: ["installing Hermes 0.19.0"] } },
    {
      when: "nothing changed",
      applied: applied("new", "0.19.0"),
      scripts: releases(newer),
      then: {},
      changedPaths: [],
    },
    {
      when: "the version changed",
      applied: applied("old", "0.18.2"),
      scripts: releases(older),
      then: { changes: ["change hermes (pending)"], stage: ["installing Hermes 0.19.0"] },
      changedPaths: ["~/.hermes-fleet/current"],
    },
    {
      when: "the new version is already on disk",
      applied: applied("old", "0.18.2"),
      scripts: releases(older, newer),
      then: {
        changes: ["change hermes (pending)"],
        writes: ["link ~/.hermes-fleet/current to ~/.hermes-fleet/releases/new"],
      },
    },
    {
      when: "the new version has a newer config schema",
      applied: applied("old", "0.18.2"),
      scripts: releases(older, newer),
      after: [keys],
      now: { ...hermes("0.19.0"), keys: { [config]: {} } },
      files: { [config]: "_config_version: 30\n" },
      then: {
        changes: ["change hermes (pending)"],
        writes: ["link ~/.hermes-fleet/current to ~/.hermes-fleet/releases/new"],
        migrate: [expect.stringContaining("migrating")],
        notes: ["Hermes rewrites ~/.hermes/config.yaml"],
      },
    },
    {
      when: "someone updated Hermes by hand",
      applied: applied("new", "0.19.0"),
      scripts: releases(newer.replace("0.19.0", "0.20.0")),
      then: { changes: ["change hermes (edited)"], stage: ["installing Hermes 0.19.0"] },
    },
    {
      when: "the release no longer runs",
      applied: applied("new", "0.19.0"),
      scripts: releases(newer.replace("yes", "no")),
      then: { changes: ["change hermes (edited)"], stage: ["installing Hermes 0.19.0"] },
    },
    {
      when: "Python is missing, and there is no admin",
      scripts: lacksPython,
      then: {
        changes: ["add hermes (pending)"],
        stage: ["installing Hermes 0.19.0"],
        refusals: ["needs python3, python3-venv, which the host lacks"],
      },
    },
    {
      when: "Python is missing, and there is an admin",
      scripts: lacksPython,
      now: { ...hermes("0.19.0"), login: { ssh: "agent@box", admin: "ops@box" } },
      then: {
        changes: ["add hermes (pending)", "add apt packages (pending)"],
        prepare: ["installing python3, python3-venv with apt"],
        stage: ["installing Hermes 0.19.0"],
      },
    },
    {
      when: "the host leaves the fleet",
      applied: applied("new", "0.19.0"),
      scripts: releases(newer),
      context: { leaving: true },
      then: {
        changes: ["remove hermes (pending)"],
        writes: ["delete ~/.hermes-fleet/current"],
        tidy: [expect.stringContaining("releases")],
      },
    },
  ]),

  table("returningConfigs", returningConfigs, returning, [
    {
      when: "a profile returns that missed an update",
      then: { notes: ["Hermes rewrites ~/.hermes/profiles/p/config.yaml"] },
      also: ({ scripts }) => expect(scripts.start).toEqual([expect.stringMatching(/-p '?p'? config migrate/)]),
    },
    { when: "its config is current", files: { [`${parked}/config.yaml`]: "_config_version: 33\n" }, then: {} },
    { when: "it is being parked", earlier: { moves: [{ from: served, to: parked }] }, then: {} },
  ]),

  table("dependencies", dependencies, { now: hermes("0.19.0") }, [
    { when: "nothing changed", then: {} },
    { when: "a setting changed that selects no plugin", earlier: enabling("model.default"), then: {} },
    {
      when: "a plugin is enabled",
      earlier: enabling("plugins.enabled"),
      scripts: releases(withPackageManager),
      then: { checks: ["installing Hermes's dependencies"] },
    },
    {
      when: "a plugin is enabled, and Hermes has no package manager",
      earlier: enabling("plugins.enabled"),
      scripts: releases(newer),
      then: {},
    },
    {
      when: "the release changes",
      earlier: { changedPaths: [`${fleet}/current`] },
      scripts: releases(older, withPackageManager),
      then: { checks: ["installing Hermes's dependencies"] },
    },
    {
      when: "an update would lose a package that someone added",
      earlier: { changedPaths: [`${fleet}/current`] },
      scripts: { ...releases(older, newer), "Requires-Dist": "Name: pandas\n" },
      then: { notes: ["pandas. To keep them, list them in hermes.packages"] },
    },
  ]),

  table("homeChange", homeChange, { applied: { keys: { [config]: {} } }, now: hermes("0.19.0", "/srv/agent") }, [
    { when: "the host is new", applied: undefined, then: {} },
    { when: "the home is the same", now: hermes("0.19.0"), then: {} },
    {
      when: "the new home is empty",
      scripts: hasData(home),
      then: { refusals: ["the agent would start with no memory. Its data is in ~/.hermes"] },
    },
    { when: "the data was moved to the new home", scripts: hasData("/srv/agent"), then: {} },
    {
      when: "both homes hold data",
      scripts: { ...hasData(home), ...hasData("/srv/agent") },
      then: { notes: ["what it had stays in ~/.hermes"] },
    },
    {
      when: "a restore fills the new home",
      scripts: hasData(home),
      context: { replacesData: true },
      then: { notes: ["what it had stays in ~/.hermes"] },
    },
  ]),

  table("loginPath", loginPath, { now: onPath }, [
    {
      when: "the host is new",
      files: { [profile]: "umask 077" },
      then: { changes: ["add ~/.profile: PATH (pending)"], writes: ["~/.profile"] },
      also: ({ writes }) => expect(String(writes[0]!.content)).toMatch(/^umask 077\nexport PATH=.*\n$/),
    },
    { when: "nothing changed", was: onPath, then: {} },
    { when: "the user has a line of their own", files: { [profile]: "PATH=$HOME/.local/bin:$PATH\n" }, then: {} },
    {
      when: "someone commented our line out",
      was: onPath,
      files: { [profile]: (text) => `# ${text}` },
      then: { changes: ["add ~/.profile: PATH (edited)"], writes: ["~/.profile"] },
    },
    {
      when: "the file is read-only",
      files: { [profile]: "" },
      scripts: { "! -w": true },
      then: { notes: ["~/.profile is read-only"] },
    },
    {
      when: "it is no longer wanted",
      was: onPath,
      now: {},
      files: { [profile]: (text) => `umask 077\n${text}` },
      then: { changes: ["remove ~/.profile: PATH (pending)"], writes: ["~/.profile"] },
      also: ({ writes }) => expect(String(writes[0]!.content)).toBe("umask 077\n"),
    },
  ]),
];
