// Checks that need all hosts, or the project's files. To add one, write a function and put it in `checks`.
import { scriptNames } from "../../components/extras/schema.js";
import { features } from "../../components/features.js";
import { pinSkills } from "../../components/profiles/agent.js";
import { agentsInService, agentsOf } from "../../components/profiles/layout.js";
import { pathOf } from "../../components/profiles/schema.js";
import { machineOf } from "../../components/spec/account.js";
import type { FleetCheck, Host, HostSpec, Report } from "../../components/spec/feature.js";
import { problemReading, readBytes, readScript, readText } from "../../components/spec/project-files.js";
import { varsOf } from "../../components/spec/vars.js";
import { declaredChannels } from "../hermes/channels.js";
import { defaultProfile } from "../hermes/profile-folders.js";
import { abilitiesOf } from "../hermes/releases.js";
import { userOf } from "../ssh/destination.js";
import { claimsOf, clashesByReference } from "./single-owner.js";

export const checks: readonly FleetCheck[] = [
  oneHostPerAccount,
  oneUserPerCredential,
  oneListenerPerPort,
  localFilesExist,
  ...features.flatMap(({ fleetCheck }) => fleetCheck ?? []),
];

/** Two hosts in one account would overwrite each other's files and services. */
function oneHostPerAccount(hosts: readonly Host[], report: Report): void {
  const owners = new Map<string, string>();
  for (const { name, spec } of hosts) {
    const account = `${userOf(spec.ssh) ?? spec.user}@${machineNameOf(spec)}`;
    const owner = owners.get(account);
    if (owner === undefined) owners.set(account, name);
    else report(name, "ssh", `is the same machine and user as host ${owner}; give each host an account of its own`);
  }
}

function oneUserPerCredential(hosts: readonly Host[], report: Report): void {
  for (const [{ host, key }, message] of clashesByReference(claimsOf(hosts))) report(host, key, message);
}

/** Accounts on one machine share its ports. A machine is known only by its name in `ssh`. */
function oneListenerPerPort(hosts: readonly Host[], report: Report): void {
  const listeners = new Map<string, string>();
  for (const { name, spec } of hosts) {
    const { version } = spec.hermes;
    const { sharedListenerChannels } = abilitiesOf(version);
    for (const { profile, prefix, state, settings } of agentsInService(spec)) {
      const channels = declaredChannels(settings, version);
      for (const { name: channel, port, listens, forcedBy = [], enabledBy = [] } of channels) {
        if (!port || (state === "multiplexed" && sharedListenerChannels.includes(channel))) continue;
        const address = `${machineNameOf(spec)} ${port}`;
        const first = listeners.get(address);
        if (first === undefined) {
          listeners.set(address, `${channel} of profile ${profile} on ${name}`);
          continue;
        }
        const variable = [...listens!.keys, ...forcedBy.flat(), ...enabledBy.flat()].find((key) => key in settings.env);
        const key = prefix + (variable ? `env.${variable}` : `config.platforms.${channel}`);
        report(name, key, `makes ${channel} listen on port ${port}, as ${first} does; give one another port`);
      }
    }
    if (!spec.localModel || spec.parked) continue;
    const { port } = spec.localModel;
    const first = listeners.get(`${machineNameOf(spec)} ${port}`);
    if (first === undefined) listeners.set(`${machineNameOf(spec)} ${port}`, `the local model of ${name}`);
    else report(name, "localModel.port", `is ${port}, where ${first} listens; give one another port`);
  }
}

function localFilesExist(hosts: readonly Host[], report: Report, root: string): void {
  for (const { name, spec } of hosts) {
    const tryReading = (key: string | string[], read: () => unknown): void => {
      const problem = problemReading(read);
      if (problem) report(name, key, problem);
    };
    const place = { host: name, machine: machineOf(spec) };
    const ofHost = varsOf(place, defaultProfile, spec);
    for (const [path, { source }] of Object.entries(spec.files ?? {})) {
      if (source) tryReading(["files", path, "source"], () => readBytes(root, source, ofHost));
    }
    for (const [installer, scripts] of Object.entries(spec.installers ?? {})) {
      for (const key of scriptNames) {
        const script = scripts[key];
        if (typeof script === "object")
          tryReading(["installers", installer, key], () => readText(root, script.source, ofHost));
      }
    }
    const { requirements } = spec.localModel?.mlx ?? {};
    if (requirements) tryReading("localModel.mlx.requirements", () => readText(root, requirements));
    for (const { profile, prefix, settings } of agentsOf(spec)) {
      const vars = varsOf(place, profile, spec, settings);
      const { persona, skills, jobs = {} } = settings;
      if (persona) tryReading(`${prefix}persona`, () => readText(root, pathOf(persona), vars));
      if (skills) tryReading(`${prefix}skills`, () => pinSkills([skills].flat(), root, vars));
      for (const [job, { promptFile, script }] of Object.entries(jobs)) {
        if (promptFile) tryReading(`${prefix}jobs.${job}.promptFile`, () => readText(root, promptFile, vars));
        if (script) tryReading(`${prefix}jobs.${job}.script`, () => readScript(root, script, vars));
      }
    }
  }
}

function machineNameOf({ ssh }: HostSpec): string {
  return ssh.replace(/^(ssh:\/\/)?(.*@)?/, "").toLowerCase();
}
