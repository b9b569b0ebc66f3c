import { FleetError } from "../../errors.js";
import { loadInventory } from "../../inventory/load.js";
import { addHost } from "../../operations/init/add.js";
import { findProject } from "../../project.js";
import { hostNameFor, trustAndDetect } from "../detecting.js";
import type { Report } from "../run.js";

interface Options {
  name?: string;
  admin?: string;
  group?: string[];
  role?: string[];
  yes?: boolean;
}

export async function run(options: Options, [ssh = ""]: string[]): Promise<Report> {
  const { root, hosts, sshConfig } = loadInventory(findProject());
  const name = hostNameFor(ssh, options.name);
  const taken = hosts.find((host) => host.name.toLowerCase() === name.toLowerCase());
  if (taken)
    throw new FleetError(`The inventory has a host ${taken.name} already.`, "choose another name with --name.");
  const { entry, notes } = await trustAndDetect(root, name, { ...options, ssh, sshConfig });
  const file = addHost(root, name, { ...entry, groups: options.group, roles: options.role });
  const lines = [`added ${name} to ${file}`, ...notes.map((note) => `note: ${note}`)];
  const next = `Next: run \`hermes-fleet up --host ${name}\`.`;
  return { exitCode: 0, text: [...lines, next].join("\n"), json: { host: name, file, entry, notes } };
}
