import type { Declaration, Target } from "../src/converge/declaration.js";
import { FleetError } from "../src/errors.js";
import { defaultProfile } from "../src/hermes/profile-folders.js";
import { backups } from "./backups/render.js";
import { chorus } from "./chorus/render.js";
import { cotal } from "./cotal/render.js";
import { extras } from "./extras/render.js";
import { gateway } from "./gateway/render.js";
import { hermes } from "./hermes/render.js";
import type { HostSpec } from "./host-spec.js";
import { keepAwake } from "./keep-awake/render.js";
import { withLocalModel } from "./local-model/point-hermes.js";
import { localModel } from "./local-model/render.js";
import { preloop, routeModels } from "./preloop/render.js";
import { seatOn } from "./profiles/layout.js";
import { profiles } from "./profiles/render.js";
import { modelKeysIn } from "./rollout/model-keys.js";
import { rollout } from "./rollout/render.js";
import { settings } from "./settings/render.js";
import { machineOf, type Account } from "./spec/account.js";
import { combine } from "./spec/combine.js";
import type { Capability, Place } from "./spec/feature.js";
import { expand } from "./spec/fields.js";
import { tcc } from "./tcc/render.js";

const capabilities: Capability[] = [
  hermes,
  settings,
  (spec, place) => (seatOn(defaultProfile, spec) ? {} : gateway(spec, place)),
  profiles,
  preloop,
  chorus,
  cotal,
  localModel,
  extras,
  backups,
  keepAwake,
  tcc,
  rollout,
];

export function placeOf(spec: HostSpec): Place {
  const machine = machineOf(spec);
  return { machine, domain: spec.domain, hermesHome: expand(spec.hermes.home, machine.home) };
}

/** Everything that one host should hold. */
export function declare(declared: HostSpec, root?: string): Declaration {
  const spec = withLocalModel(declared, root);
  const place = { ...placeOf(spec), root };
  const items = combine(capabilities.map((render) => render(spec, place)));
  routeModels(items);
  if (spec.parked) delete items.services;
  const keys = spec.parked || !spec.rollout.proveKeys ? {} : modelKeysIn(items);
  if (Object.keys(keys).length > 0) items.keyProof = { keys, environment: spec.gateway.environment };
  return { scope: "hermes", machine: place.machine, ...items };
}

export function targetOf(
  name: string,
  account: Account & { mayBeAway?: boolean; adopt?: boolean },
  declaration: Declaration,
  sshConfig?: string,
): Target {
  const { ssh, admin, authorizedKeys, mayBeAway, adopt } = account;
  const login = { ssh, admin, authorizedKeys, sshConfig, ...(mayBeAway && { mayBeAway }) };
  return { name, login, ...(adopt && { adopt }), ...declaration };
}

type Source = { sshConfig?: string; root?: string };
type Named = { name: string; spec: HostSpec };

export function targetIn({ sshConfig, root }: Source, { name, spec }: Named): Target {
  return targetOf(name, spec, declare(spec, root), sshConfig);
}

/** A host that cannot be rendered is named in the error. */
export function targetsOf({ inventory, hosts }: { inventory: Source; hosts: Named[] }): Target[] {
  return hosts.map((host) => {
    try {
      return targetIn(inventory, host);
    } catch (error) {
      throw error instanceof FleetError ? new FleetError(`${host.name}: ${error.problem}`, error.next) : error;
    }
  });
}
