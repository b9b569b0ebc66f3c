import { resolve } from "node:path";
import { machineOf } from "../../../components/spec/account.js";
import { Host } from "../../converge/host.js";
import { catching, FleetError } from "../../errors.js";
import { settingsSchema } from "../../inventory/load.js";
import { Problems } from "../../inventory/problems.js";
import { readSections } from "../../inventory/sections.js";
import { validate } from "../../inventory/validate.js";
import { detectHost, nameFor } from "../../operations/init/detect.js";
import { hasInventory } from "../../operations/init/project.js";
import { entryFor, formatEntry } from "../../operations/scan/entry.js";
import { readHost, type Choices } from "../../operations/scan/read-host.js";
import { findProject } from "../../project.js";
import { destinationProblem } from "../../ssh/destination.js";
import { ConnectionPool } from "../../ssh/pool.js";
import type { Report } from "../run.js";

interface Options extends Choices {
  name?: string;
  admin?: string;
  sshConfig?: string;
}

export async function run(options: Options, [ssh = ""]: string[]): Promise<Report> {
  const { admin, name = nameFor(ssh) } = options;
  for (const destination of admin === undefined ? [ssh] : [ssh, admin]) {
    const problem = destinationProblem(destination);
    if (problem) throw new FleetError(`${JSON.stringify(destination)} ${problem}.`);
  }
  if (!/^\w[\w.-]{0,99}$/.test(name)) throw new FleetError('--name takes up to 100 letters, digits, ".", "_" and "-".');
  const found = catching(FleetError, findProject);
  const project = found instanceof FleetError ? undefined : found;
  const root = project ?? process.cwd();
  const sshConfig = options.sshConfig ? resolve(options.sshConfig) : project && sshConfigOf(project);

  const detected = await detectHost(root, { ssh, admin, sshConfig });
  const target = { name, scope: "scan", machine: machineOf(detected.entry), login: { ssh, sshConfig } };
  return ConnectionPool.use(async (connect) => {
    const scanned = entryFor(name, detected, await readHost(await Host.connect(target, { root, connect }), options));
    return { exitCode: 0, text: formatEntry(scanned), json: scanned };
  });
}

/** Invalid hosts are tolerated. An unreadable inventory file is not, because it may be the one with `sshConfig`. */
function sshConfigOf(project: string): string | undefined {
  if (!hasInventory(project)) return undefined;
  const problems = new Problems();
  const sections = readSections(project, Object.keys(settingsSchema.shape), problems);
  const settings = validate(settingsSchema, sections.settings, problems);
  if (!settings || (!sections.complete && !settings.sshConfig)) problems.throwIfAny();
  return settings?.sshConfig;
}
