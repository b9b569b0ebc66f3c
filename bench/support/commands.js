// Starting what is measured. A command that fails ends the benchmark.
import assert from "node:assert/strict";
import { join } from "node:path";
import { checkout } from "../../test/support/project.js";

// Node reads these certificates at every start, which takes longer than the start itself. Nothing here uses TLS.
delete process.env.NODE_EXTRA_CA_CERTS;

export async function run(project, command, ...args) {
  const { code, output, stdout } = await project.start(command, args).finished;
  if (code !== 0) throw new Error(`${[command, ...args].join(" ")} exited with ${code}:\n${output}`);
  return { output, stdout };
}

export const node = (project, ...args) => run(project, process.execPath, ...args);

export const fleet = (project, ...args) => node(project, join(checkout, "bin/hermes-fleet.js"), ...args);

/** Runs a command, which must report every host of the inventory, each with this status. */
async function reports(status, project, ...args) {
  const { hosts } = JSON.parse((await fleet(project, ...args, "--json")).stdout);
  assert.deepEqual(
    Object.fromEntries(hosts.map((result) => [result.host, result.status])),
    Object.fromEntries(Object.keys(project.inventory.hosts).map((name) => [name, status])),
  );
}

export const drift = (project) => reports("clean", project, "drift");
export const preview = (project) => reports("unchanged", project, "preview");
export const noOpUp = (project) => reports("unchanged", project, "up", "--yes");
export const changingUp = (project) => reports("changed", project, "up", "--yes");
