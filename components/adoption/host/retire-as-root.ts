// Retires a system unit or LaunchDaemon. The guard has no root, so root leaves a watcher of its own: when the
// transaction closes, it removes the service if a marker from the swap is still there, and starts it again if not.
import { posix } from "node:path";
import { hostScript, onMac, scriptStep } from "../../../src/converge/index.js";
import type { Machine, Observed, Planning, Probe, Step } from "../../../src/converge/index.js";
import { switchLimit } from "../../../src/converge/managers/manager.js";
import { sh } from "../../../src/shell.js";
import type { Definition } from "./definitions.js";

const listMarkers = '[ ! -d "$fleet/transaction" ] || [ ! -d "$fleet/retiring" ] || ls "$fleet/retiring"';

export const markersProbe: Probe = { script: listMarkers };

/** Whether the service is already stopped, and will be removed once the open change is confirmed. */
export function isLeaving({ name, needsRoot, upIn }: Definition, observed: Observed): boolean {
  return needsRoot && upIn.length === 0 && observed.output(listMarkers).split("\n").includes(name);
}

export function canRetireAsRoot({ path, name, user }: Definition, machine: Machine): boolean {
  const expected = onMac(machine) ? `/Library/LaunchDaemons/${name}.plist` : `/etc/systemd/system/${name}`;
  return user === machine.user && /^\w[\w.-]*$/.test(name) && path === expected;
}

interface Scripts {
  /** Only the agent's account has reported this service, so root checks that it really is that account's gateway. */
  verify: string;
  stop: string;
  start: string;
  remove: string;
  detach: (script: string) => string;
}

function unitScripts({ path, name }: Definition, { user }: Machine): Scripts {
  return {
    verify: sh`[ "$(systemctl show --property=User ${name})" = User=${user} ] && grep -qi 'hermes.*gateway' ${path}`,
    stop: sh`systemctl stop ${name}`,
    start: sh`systemctl start ${name}`,
    remove: sh`
      rm -f /etc/systemd/system/*.wants/${name} ${path} ${path}.d/*.conf
      systemctl daemon-reload
      systemctl reset-failed ${name} 2>/dev/null || true`,
    detach: (script) => sh`systemd-run --collect --quiet /bin/sh -c ${script.split("$").join("$$")}`,
  };
}

function daemonScripts({ path, name }: Definition, { user }: Machine): Scripts {
  return {
    verify: sh`[ "$(plutil -extract UserName raw ${path})" = ${user} ] && grep -qi hermes ${path}`,
    stop: `${hostScript("host/launchd")}\n${sh`unload_job system ${name}`}`,
    start: sh`launchctl bootstrap system ${path} || launchctl print system/${name} >/dev/null`,
    remove: sh`rm -f ${path}`,
    detach: (script) =>
      sh`/usr/bin/perl -MPOSIX -e 'exit if fork; setsid; exec @ARGV' /bin/sh -c ${script} </dev/null >/dev/null 2>&1`,
  };
}

export function retireAsRoot(definition: Definition, { plan, layout, machine }: Planning): void {
  const { path, name, parts, upIn } = definition;
  const { verify, stop, start, remove, detach } = (onMac(machine) ? daemonScripts : unitScripts)(definition, machine);
  const marker = `${layout.root}/retiring/${name}`;
  const putBack = upIn.length > 0 ? start : ":";
  const watch = [
    sh`while [ -d ${layout.transaction} ]; do sleep 1; done`,
    `if ${sh`[ -f ${marker} ]`}; then ${remove}; else ${putBack}; fi`,
  ].join("\n");
  const asRoot = (doing: string, ...lines: string[]): Step => ({
    doing,
    run: async (host) => void (await host.runAsRoot(doing, lines.join("\n"), switchLimit)),
  });
  const verified = `${verify} || ${sh`fail ${`${path} is not a gateway of ${machine.user}`}`}`;
  const copies = [path, ...parts.filter((part) => part.endsWith(".conf"))].map((file) => sh`keep_copy ${file}`);

  plan.steps.checks.push(asRoot(`retiring ${path}`, verified));
  plan.steps.checks.push(
    scriptStep(`keeping a copy of ${posix.basename(path)}`, [sh`rm -f ${marker}`, ...copies].join("\n")),
  );
  plan.steps.beforeSwap.push(asRoot(`stopping ${name}`, verified, detach(watch), stop));
  plan.writes.push({ path: marker, content: `${path}\n` });
  plan.steps.undo.push(asRoot(`putting back ${name}`, putBack));
  plan.steps.tidy.push(asRoot(`removing ${path}`, sh`[ -e ${path} ] || exit 0`, `${verify} || exit 0`, remove));
}
