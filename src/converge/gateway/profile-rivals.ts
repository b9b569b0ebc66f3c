// A multiplexing gateway serves every profile's folder, declared or not, so no other gateway may serve one.
import { servedFolder } from "../../hermes/profile-folders.js";
import { sh } from "../../shell.js";
import type { GatewayRole } from "../declaration.js";
import type { Planning } from "../kinds/kind.js";
import type { Probe } from "../observe.js";
import { healthProbes, traceGateway } from "./health.js";
import type { Gateway } from "./plan.js";
import { rivalsOf, type Rival } from "./rivals.js";

// Releases that know `gateway.standalone` leave such a profile alone.
const listGateways = (home: string): string =>
  [
    sh`for folder in ${home}/profiles/*; do`,
    `[ -f "$folder/gateway.pid" ] && ! grep -Eq 'standalone"?: *true' "$folder/config.yaml" || continue`,
    `echo "\${folder##*/}" $(\n${traceGateway('"$folder"')}\n)`,
    "done",
  ].join("\n");

export function profileRivalProbes({ home, profiles }: GatewayRole): Probe[] {
  if (!profiles) return [];
  return [{ script: listGateways(home) }, ...profiles.flatMap((name) => healthProbes(servedFolder(home, name)))];
}

export function profileRivalsOf({ role, all }: Gateway, planning: Planning): (Rival & { profile: string })[] {
  const { home, profiles } = role;
  if (!profiles) return [];
  const ofDeclared = profiles.flatMap((profile) =>
    rivalsOf({ role: { ...role, home: servedFolder(home, profile) }, all }, planning).map((one) => ({
      ...one,
      profile,
    })),
  );
  const ofOthers = planning.observed
    .output(listGateways(home))
    .split("\n")
    .flatMap((line) => {
      const [profile = "", ...lineage] = line.split(" ");
      const isOurs = all.some(({ pid, state }) => lineage.includes(`${pid}`) || state === "restarting");
      if (lineage.length === 0 || isOurs || profiles.includes(profile)) return [];
      const remedy = `stop that process, and whatever starts it, or make the declared profiles standalone.`;
      return [{ name: `process ${lineage[0]}`, remedy, profile }];
    });
  return [...ofDeclared, ...ofOthers];
}
