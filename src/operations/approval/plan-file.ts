// The file of `preview --out` and `up --plan`.
import { readFileSync, statSync, writeFileSync } from "node:fs";
import * as z from "zod";
import { FleetError, messageOf } from "../../errors.js";
import { fleetIdOf } from "../../fleet-id.js";
import { canonical, sha256 } from "../../hash.js";
import { parseJson } from "../../json.js";
import { packageVersion } from "../../package.js";
import type { Approval } from "./of-run.js";

const planFormat = 1;
const mostMegabytes = 100;

const digests = z.record(z.string(), z.string());
const names = z.array(z.string());

const planSchema = z.strictObject({
  format: z.literal(planFormat),
  fleet: z.string().optional(),
  toolkit: z.string(),
  madeAt: z.string(),
  /** The `--host` and `--stack` of the preview. */
  filter: z.strictObject({ host: names.optional(), stack: names.optional() }),
  salt: z.string(),
  effects: z.record(z.string(), z.strictObject({ declared: digests, secrets: digests, onHost: digests.optional() })),
  removals: names,
  checksum: z.string(),
});

export type SavedPlan = Approval & Pick<z.infer<typeof planSchema>, "filter">;

export async function writePlan(path: string, root: string, plan: SavedPlan): Promise<void> {
  const about = { fleet: await fleetIdOf(root), toolkit: packageVersion, madeAt: new Date().toISOString() };
  const whole = { format: planFormat, ...about, ...plan };
  try {
    writeFileSync(path, `${JSON.stringify({ ...whole, checksum: sha256(canonical(whole)) }, null, 1)}\n`, {
      mode: 0o600,
    });
  } catch (error) {
    throw new FleetError(`The plan could not be written: ${messageOf(error)}`);
  }
}

export async function readPlan(path: string, root: string): Promise<SavedPlan> {
  const again = `make another with: hermes-fleet preview --out ${path}`;
  const data = parseJson(z.looseObject({ format: z.number() }), textOf(path));
  if (data && data.format > planFormat) {
    throw new FleetError(`${path} was written by a newer hermes-fleet.`, "upgrade it here.");
  }
  const { checksum, ...plan } = planSchema.safeParse(data).data ?? {};
  if (!("salt" in plan) || checksum !== sha256(canonical(plan))) {
    throw new FleetError(`${path} is not a plan, or has been damaged or edited.`, again);
  }
  const { fleet } = plan as z.infer<typeof planSchema>;
  if (fleet !== (await fleetIdOf(root))) throw new FleetError(`${path} is a plan for another fleet.`, again);
  return plan;
}

function textOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new FleetError(`There is no file ${path}.`);
  if (stats.size > mostMegabytes * 2 ** 20)
    throw new FleetError(`${path} is over ${mostMegabytes} MB, and so no plan.`);
  return new TextDecoder().decode(readFileSync(path));
}
