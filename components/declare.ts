import type { Declaration, Target } from "../src/converge/declaration.js";
import { catching, FleetError } from "../src/errors.js";
import { policyItems } from "./audit/policy.js";
import { features } from "./features.js";
import { sandboxesOf } from "./sandbox/render.js";
import { machineOf, targetOf } from "./spec/account.js";
import { combine } from "./spec/combine.js";
import type { HostSpec, Place } from "./spec/feature.js";
import { expand } from "./spec/fields.js";

export function placeOf(spec: HostSpec): Place {
  const machine = machineOf(spec);
  return { machine, domain: spec.domain, hermesHome: expand(spec.hermes.home, machine.home) };
}

/** Renders a host's spec to its declaration: everything that the host should have. */
export function declare(declared: HostSpec, root?: string, host?: string): Declaration {
  const spec = features.reduce((spec, { beforeRender }) => beforeRender?.(spec, root) ?? spec, declared);
  const place: Place = { ...placeOf(spec), root, host };
  place.sandboxes = sandboxesOf(spec, place);
  const items = combine(features.map(({ render }) => render(spec, place)));
  for (const { afterRender } of features) afterRender?.(items, spec);
  if (spec.parked) delete items.services;
  return { scope: "hermes", machine: place.machine, ...items };
}

type Source = { sshConfig?: string; root?: string; policy?: Record<string, string | undefined> };
type Named = { name: string; spec: HostSpec };

export function targetIn({ sshConfig, root, policy }: Source, { name, spec }: Named): Target {
  return targetOf(name, spec, { ...declare(spec, root, name), ...policyItems(policy) }, sshConfig);
}

/** Renders each host. If one fails, the error names it. */
export function targetsOf({ inventory, hosts }: { inventory: Source; hosts: Named[] }): Target[] {
  return hosts.map((host) => {
    const target = catching(FleetError, () => targetIn(inventory, host));
    if (target instanceof FleetError) throw new FleetError(`${host.name}: ${target.problem}`, target.next);
    return target;
  });
}
