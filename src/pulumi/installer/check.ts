import { randomUUID } from "node:crypto";
import {
  installers,
  needOf,
  readRecords,
  type InstallerRecord,
  type Need,
} from "../../../components/extras/host/installers.js";
import { Host, Secrets, type Controller } from "../../converge/index.js";
import { describeHolds, holdProbe, readHolds } from "../../converge/hold.js";
import { observeIdentified } from "../../converge/identity.js";
import { manifestProbes, type Manifests } from "../../converge/manifest.js";
import type { FleetError } from "../../errors.js";
import { resultOf, type FleetEvent } from "../../events.js";
import type { Prospect } from "../../operations/approval/effects.js";
import { effectsToApprove } from "../../operations/approval/of-run.js";
import { lastApplyProbe, staleRefusal } from "../../operations/approval/stale.js";
import { awayText, heldText, statusOfError } from "../../operations/host-status.js";
import { readManifests } from "../../operations/inspect.js";
import { LoginRefusedError } from "../../ssh/failures.js";
import { targetFrom } from "../provider/inputs.js";
import { installerOf, type Answer, type Subject } from "./job.js";

export interface Reading {
  records: Map<string, InstallerRecord>;
  record?: InstallerRecord;
  need?: Need;
  held?: string;
  secrets: Secrets;
  manifests: Manifests;
  /** For the approval of the run. */
  prospect: Prospect;
  /** Set only if a script is due. */
  stale?: FleetError;
}

/** Reads what one installer needs, in one round trip. */
export async function readInstaller(host: Host, subject: Subject): Promise<Reading> {
  const { target, machine, layout, controller, redactor } = host;
  const [name, item] = installerOf(subject);
  const probes = installers.probes!({ [name]: item }, undefined, { machine, layout });
  const [secrets, observed] = await Promise.all([
    Secrets.resolve(item, controller),
    observeIdentified(host, [
      holdProbe(layout),
      ...manifestProbes(layout, target.scope),
      lastApplyProbe(target),
      ...probes,
    ]),
  ]);
  for (const value of [...secrets.values(), ...Object.values(controller.pulumiSecrets ?? {})]) redactor.add(value);
  const records = readRecords(layout, observed);
  const record = records.get(name);
  const holds = describeHolds(readHolds(layout, observed));
  const need = needOf(name, item, record, { observed, machine, secrets });
  const manifests = readManifests(host, observed);
  const prospect = {
    target,
    secrets,
    redactor,
    plan: { changes: need ? [need.change] : [], writes: [], transitions: [] },
  };
  const stale = need && (await staleRefusal(host, { observed, manifests }));
  return { records, record, need, held: holds && redactor.text(holds), secrets, manifests, prospect, stale };
}

/**
 * The command plugin cannot read, so the program asks this first. A new `run` changes the command's inputs, which is
 * what makes the engine repair an installer. It never throws: the command hits the same error, and reports it.
 */
export async function answer(
  subject: Subject & { isPreview: boolean },
  controller: Controller,
  emit: (event: FleetEvent) => void,
): Promise<Answer> {
  let host: Host | undefined;
  try {
    host = await Host.connect(targetFrom(subject), controller);
    const { record, need, held, manifests, prospect, stale } = await readInstaller(host, subject);
    // One that runs before its host must not send its secrets where the host is about to be refused.
    const ownerError = await controller.checkOwner?.(host, manifests);
    if (ownerError) return { problem: ownerError.message };
    if (held) return { problem: heldText(held) };
    const { name } = subject.host;
    if (subject.isPreview) emit({ type: "planned", effects: effectsToApprove(prospect) });
    if (need && subject.isPreview) {
      const found = { changes: [need.change], problem: stale?.message };
      emit({ type: "installer", ...resultOf(name, stale ? "failed" : "changed", found) });
    }
    const isOurs = record?.owner.name === name && record.owner.stack === subject.stack;
    return { run: isOurs && !need ? record.run : randomUUID(), change: need?.change };
  } catch (error) {
    if (subject.isPreview && error instanceof LoginRefusedError) {
      const prospect = { target: targetFrom(subject), secrets: await Secrets.resolve(subject.declared, controller) };
      emit({ type: "planned", effects: effectsToApprove(prospect) });
    }
    const { status, problem = awayText() } = statusOfError(subject.host, host?.redacted(error) ?? error, "failed");
    return status === "away" || (subject.mayWait && status === "unreachable")
      ? { problem }
      : { problem, run: randomUUID() };
  }
}
