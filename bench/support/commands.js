// Starting what is measured. A command that fails ends the benchmark.
import { join } from "node:path";
import { checkout } from "../../test/support/project.js";

export const contendersFolder = join(checkout, "bench/contenders");

// Node reads these certificates at every start, which takes longer than the start itself. Nothing here uses TLS.
delete process.env.NODE_EXTRA_CA_CERTS;

export async function run(project, command, ...args) {
  const { code, output } = await project.start(command, args).finished;
  if (code !== 0) throw new Error(`${[command, ...args].join(" ")} exited with ${code}:\n${output}`);
  return { output };
}

export const node = (project, ...args) => run(project, process.execPath, ...args);

const bin = join(checkout, "bin/hermes-fleet.js");
export const fleet = (project, ...args) => node(project, bin, ...args);

export async function withPeakMemory(project, ...args) {
  const { output } = await node(project, "--require", join(import.meta.dirname, "peak-memory.cjs"), ...args);
  return { output, megabytes: /^peak ([\d.]+)/m.exec(output)[1] / 1000 };
}

export const drift = (project) => withPeakMemory(project, bin, "drift");

export function pulumiUp(project, ...flags) {
  return run(project, "pulumi", "up", "--yes", "--skip-preview", "--stack", "linux", "--parallel", "50", ...flags);
}

export const noOpUp = (project) => pulumiUp(project, "--expect-no-changes");

/** `endpoints` are those of the lab, or of a proxy to it. */
export function floor(project, lab, endpoints = lab.hosts) {
  const places = endpoints.map(({ address, port = 22 }) => `${address}:${port}`);
  return withPeakMemory(project, join(contendersFolder, "floor.js"), join(lab.dir, "id_ed25519"), ...places);
}
