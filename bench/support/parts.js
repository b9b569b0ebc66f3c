// One run's CPU seconds, by where they were spent.
import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hostsCpuCounter, machineCpuSeconds, processesOf } from "./cpu.js";
import { sharesIn } from "./owners.js";

const account = "user.slice/user-1000.slice";
const manager = `${account}/user@1000.service`;

export const labels = {
  own: "The tool's own code",
  sessions: "Hosts: its scripts, with all that they start",
  libraries: "Libraries: ssh2, yaml, zod and others",
  node: "Node: loading and collecting garbage",
  sdk: "Pulumi's SDK",
  engine: "Pulumi's engine",
  ssh: "`ssh -G`",
  login: "Hosts: logging in",
  systemd: "Hosts: systemd's user manager",
  services: "Hosts: the gateways and the guard",
  rest: "The rest, such as the kernel's own threads",
};

export async function partsOf(lab, project, work) {
  const folder = mkdtempSync(join(tmpdir(), "fleet-profile-"));
  const { env } = project;
  project.env = { ...env, PROFILE_FOLDER: folder, NODE_OPTIONS: `--require ${import.meta.dirname}/sampler.cjs` };
  const hostsCpu = hostsCpuCounter(lab);
  const read = () => [
    // Watching the processes is no part of the run.
    machineCpuSeconds() - (process.cpuUsage().user + process.cpuUsage().system) / 1e6,
    ...[undefined, account, manager, `${manager}/init.scope`].map(hostsCpu),
  ];
  try {
    const before = read();
    const processes = await processesOf(work);
    const [machine, hosts, ofAccount, underManager, systemd] = read().map((now, index) => now - before[index]);
    const controller = byOwner(processes, folder);
    return {
      ...controller,
      rest: Object.values(controller).reduce((rest, part) => rest - part, machine - hosts),
      login: hosts - ofAccount,
      sessions: ofAccount - underManager,
      systemd,
      services: underManager - systemd,
    };
  } finally {
    project.env = env;
    rmSync(folder, { recursive: true });
  }
}

function byOwner(processes, folder) {
  const parts = { own: 0, libraries: 0, node: 0, sdk: 0, engine: 0, ssh: 0 };
  for (const process of processes) {
    for (const [owner, share] of Object.entries(sharesOf(process, folder))) parts[owner] += share * process.seconds;
    // These two connect to hosts, and start next to nothing else.
    if (/pulumi-resource-hermes-fleet |hermes-fleet\.js drift /.test(process.command))
      parts.ssh += process.childSeconds;
  }
  return parts;
}

function sharesOf({ pid, command, seconds }, folder) {
  const profile = join(folder, `${pid}.json`);
  if (existsSync(profile)) return sharesIn(JSON.parse(readFileSync(profile, "utf8")));
  if (/^\S*pulumi(-language-nodejs)? /.test(command)) return { engine: 1 };
  if (/^\S*node /.test(command)) {
    // The engine starts a second provider, and kills it unused. One that worked would hide our time here.
    assert.ok(seconds < 1.5, `${command} ran for ${seconds} s and left no profile`);
    return { node: 1 };
  }
  return command.includes("pyinfra") ? { own: 1 } : {};
}
