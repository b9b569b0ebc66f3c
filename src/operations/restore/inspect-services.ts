import { release } from "../../../components/hermes/host/release.js";
import { services } from "../../../components/service/host/services.js";
import type { Host } from "../../converge/host.js";
import { observeIdentified } from "../../converge/identity.js";
import type { Planning } from "../../converge/kind.js";
import { manifestProbes, readManifests, type Manifest } from "../../converge/manifest.js";
import { Plan } from "../../converge/plan.js";
import { Secrets } from "../../converge/secrets.js";
import { Transaction } from "../../converge/transaction.js";
import { sh } from "../../shell.js";

export interface Survey {
  /** Plans the release, and a restart of every service that reads the home. */
  plan: Plan;
  manifest?: Manifest;
}

type Applied<Section extends { probes(declared: never, applied: never, site: never): unknown }> = Parameters<
  Section["probes"]
>[1];

/** An inspection that reads none of the agent's files, and so works on a home in any state. It needs the lock. */
export async function survey(host: Host): Promise<Survey> {
  const { target, machine, layout, redactor, controller } = host;
  const isChanging = sh`[ -d ${layout.transaction} ]`;
  const observed = await observeIdentified(host, [{ script: isChanging }, ...manifestProbes(layout, target.scope)]);
  if (observed.succeeded(isChanging)) {
    host.progress("waiting for the host to undo an earlier change");
    await Transaction.settle(host);
    return survey(host);
  }

  const secrets = await Secrets.resolve(target, controller);
  for (const value of secrets.values()) redactor.add(value);
  const manifests = readManifests(layout, target.scope, observed);
  const foreign = await controller.vet?.(host, manifests);
  if (foreign) throw foreign;
  const manifest = manifests.own;
  const last = (manifest?.applied ?? {}) as { release?: Applied<typeof release>; services?: Applied<typeof services> };
  await observed.add(host, [
    ...release.probes(target.release, last.release, host),
    ...services.probes(target.services, last.services, host),
  ]);

  const plan = new Plan();
  const { root } = controller;
  const planning: Planning = { machine, layout, observed, plan, secrets, redactor, root, salt: "", leaving: false };
  release.plan(target.release, last.release, planning);
  for (const path of Object.values(target.services ?? {}).flatMap(({ watches }) => watches ?? [])) {
    plan.changedPaths.add(path);
  }
  services.plan(target.services, last.services, planning);
  return { plan, manifest };
}
