// The managed folders' part in a `rollback`, which has no declaration and no secret's source.
import { posix } from "node:path";
import {
  parseShared,
  placeOf,
  type Applied,
  type Host,
  type Observed,
  type PlanPart,
} from "../../../src/converge/index.js";
import type { Manifest, Manifests } from "../../../src/converge/manifest.js";
import { BrokenFileError, formatOf } from "../../../src/formats/index.js";
import { sha256 } from "../../../src/hash.js";
import { isAccessKey } from "../../../src/hermes/access-keys.js";
import type { Json } from "../../../src/json.js";
import { droppedKeys } from "./dropped.js";
import { managedFiles, managedProbes } from "./files.js";
import { appliedValue, planFiles, recordOf } from "./kind.js";

interface GoingBack {
  plan: PlanPart;
  observed: Observed;
  /** As the host has them. */
  manifests: Manifests;
  /** What the manifest will record. Its record of the managed folders is brought up to date. */
  applied: Applied;
  /** The keys that are being put back, by the file as it was found. */
  edited: Map<string, Map<string, Json | undefined>>;
}

/** Makes the managed folders follow the keys that are put back. Otherwise the newer values would go on winning. */
export async function relock(host: Host, goingBack: GoingBack): Promise<void> {
  const { plan, observed, manifests, applied, edited } = goingBack;
  const { machine, target } = host;
  const agents = applied.managedScope?.agents ?? {};
  for (const path of Object.keys(applied.keys ?? {}).filter((one) => !agents[posix.dirname(one)])) {
    for (const [key, value] of edited.get(path) ?? []) {
      if (value !== undefined && isAccessKey(key)) plan.notes.push(`${key} in ${path} is not locked until an apply`);
    }
  }
  if (!applied.managedScope) return;
  await observed.add(host, managedProbes(agents, machine));
  for (const path of Object.keys(applied.keys ?? {})) writeBackDropped(path, goingBack);

  const after: Manifest = { ...manifests.own!, applied };
  const context = { plan, observed, manifests, machine, target, salt: after.salt };
  const valuesIn = (path: string): Map<string, Json> => {
    const keys = Object.keys(applied.keys?.[path] ?? {}).filter(isAccessKey);
    const planned = edited.get(placeOf(path, observed));
    const values = keys.map((key) => [key, appliedValue(path, key, after, context, planned?.get(key))]);
    return new Map(values.filter((entry): entry is [string, Json] => entry[1] !== undefined));
  };
  const { files } = managedFiles(agents, { ...context, valuesIn, profiles: applied.profiles });
  planFiles(agents, files, applied.managedScope, context);
  applied.managedScope = recordOf(agents, files, machine, after.salt);
}

/** A key that only the shared folder still has would be lost if the profiles no longer agree on it. */
function writeBackDropped(path: string, { plan, observed, manifests, edited }: GoingBack): void {
  const item = placeOf(path, observed);
  const found = observed.fileOrProblem(item);
  if (!found || found instanceof Error) return;
  const file = parseShared(path, observed);
  if (file instanceof BrokenFileError) return;
  const dropped = [...droppedKeys(path, file, manifests.own, observed)].filter(([key]) => !edited.get(item)?.has(key));
  if (dropped.length === 0) return;
  const write = plan.writes.find((one) => one.path === item);
  const planned = write ? formatOf(path).parse(Buffer.from(write.content!)) : file;
  const content = planned.edit(new Map(dropped));
  if (write) write.content = content;
  else plan.writes.push({ path: item, content, readAs: sha256(found.bytes) });
}
