import { posix } from "node:path";
import { sh } from "../../shell.js";
import type { Machine } from "../declaration.js";
import type { Planning } from "../kinds/kind.js";
import type { Probe } from "../observe.js";
import { lineageOf } from "./health.js";
import type { Gateway } from "./plan.js";

/** A gateway for the same home that is not ours. */
export interface Rival {
  name: string;
  remedy: string;
}

// Hermes writes its home into each service definition that it makes.
const listStockUnits = ({ home }: Machine): string => sh`
  for file in ${home}/.config/systemd/user/hermes-gateway*.service /etc/systemd/system/hermes-gateway*.service; do
    [ ! -f "$file" ] || grep -H HERMES_HOME= "$file"
  done`;

const listStockPlists = ({ home }: Machine): string => sh`
  for file in ${home}/Library/LaunchAgents/ai.hermes.gateway*.plist /Library/Launch*/ai.hermes.gateway*.plist; do
    [ ! -f "$file" ] || printf '%s:HERMES_HOME=%s\\n' "$file" "$(plutil -extract EnvironmentVariables.HERMES_HOME raw "$file")"
  done`;
const listStockServices = (machine: Machine): string =>
  machine.platform.startsWith("darwin") ? listStockPlists(machine) : listStockUnits(machine);

function commandToStop(path: string): string {
  const name = posix.basename(path, ".plist");
  if (path.startsWith("/Library/LaunchDaemons/")) return sh`sudo launchctl bootout system/${name}`;
  if (path.endsWith(".plist")) return sh`launchctl bootout gui/$UID/${name} || launchctl bootout user/$UID/${name}`;
  return `${path.startsWith("/etc/") ? "sudo systemctl" : "systemctl --user"} ${sh`disable --now ${name}`}`;
}

export function rivalProbes(machine: Machine): Probe[] {
  return [{ script: listStockServices(machine) }];
}

export function rivalsOf(
  { role, all }: Pick<Gateway, "role" | "all">,
  { observed, machine }: Pick<Planning, "observed" | "machine">,
): Rival[] {
  const services = [
    ...observed.output(listStockServices(machine)).matchAll(/^(.+?\.(?:service|plist)):.*HERMES_HOME=(.*?)"?$/gm),
  ]
    .filter(([, , home]) => home === role.home)
    .map(([, path]) => {
      const command = commandToStop(path!);
      return { name: path!, remedy: `on the host, run "${command}", move that file away, and apply again.` };
    });
  const lineage = lineageOf(role.home, observed);
  const [pid] = lineage;
  // While one of ours is being replaced, its manager may already have forgotten the process.
  const isOurs = all.some((service) => lineage.includes(service.pid ?? 0) || service.state === "restarting");
  if (services.length > 0 || pid === undefined || isOurs) return services;
  return [{ name: `process ${pid}`, remedy: "stop that process, and whatever starts it, and apply again." }];
}
