// What an installer needs on a host. `drift` and the run in src/pulumi/installer/ share this decision.
import * as z from "zod";
import { hostScript } from "../../../src/converge/index.js";
import type { Change, Kind, Layout, Machine, Observed, Planning, Probe, Secrets } from "../../../src/converge/index.js";
import { FleetError } from "../../../src/errors.js";
import { canonical } from "../../../src/hash.js";
import { isMap, mapDefined, parseJson } from "../../../src/json.js";
import { saltedHash } from "../../../src/secrets/hash.js";
import type { SecretRef } from "../../../src/secrets/reference.js";
import { sh } from "../../../src/shell.js";

export interface InstallerItem {
  create: string;
  update?: string;
  delete?: string;
  check?: string;
  triggers: (string | number | boolean)[];
  env: Record<string, string | SecretRef>;
  asRoot: boolean;
  timeoutSeconds: number;
  before?: true;
}

export const recordFormat = 1;
const checkSeconds = 15;
const token = z.string().regex(/^[\w-]{1,64}$/);

const recordSchema = z.object({
  format: z.literal(recordFormat),
  name: token,
  /** Only the resource that holds `token` may delete it. */
  owner: z.object({ token, name: z.string(), stack: z.string(), inInventory: z.boolean() }),
  /** Identifies the last run. While the resource's inputs have the same value, the engine has nothing to do. */
  run: token,
  salt: z.string(),
  /** Hashes of that run's scripts and secrets. Absent while a script runs, and after one has failed. */
  hashes: z.object({ declared: z.string(), secrets: z.string() }).optional(),
  /** Hashes of the scripts, by which a renamed installer is recognised. */
  marks: z.array(z.string()),
});
export type InstallerRecord = z.infer<typeof recordSchema>;

export const installerFolder = (layout: Layout, name: string): string => `${layout.root}/installers/${name}`;

const listRecords = (layout: Layout): string => sh`
  for file in ${layout.root}/installers/*/record.json; do
    [ ! -f "$file" ] || read_small "$file"
  done`;

export function readRecords(layout: Layout, observed: Observed): Map<string, InstallerRecord> {
  const lines = observed.output(listRecords(layout)).split("\n");
  return new Map(lines.flatMap(parseRecord).map((record) => [record.name, record]));
}

/** A damaged record counts as absent, so `create` runs again. */
function parseRecord(line: string): InstallerRecord | [] {
  const data = parseJson(z.unknown(), line);
  if (isMap(data) && Number(data.format) > recordFormat) {
    throw new FleetError("an installer there was run by a newer hermes-fleet.", "upgrade hermes-fleet here.");
  }
  return recordSchema.safeParse(data).data ?? [];
}

/** Shell that sets a script's folder and variables. Root's PATH has no folder that the agent can write to. */
export function setting({ home }: Machine, env: Record<string, string>, asRoot: boolean): string {
  const own = asRoot ? "" : `${home}/.local/bin:/opt/homebrew/bin:`;
  const variables = { PATH: `${own}/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin`, ...env };
  return [
    sh`cd ${asRoot ? "/" : home} || exit`,
    ...Object.entries(variables).map(([name, value]) => sh`export ${`${name}=${value}`}`),
  ].join("\n");
}

function plainEnv({ env }: InstallerItem): Record<string, string> {
  return mapDefined(env, (value) => (typeof value === "string" ? value : undefined));
}

/** The installer's variables, secrets included. Undefined if one of the secrets is missing. */
export function wholeEnv({ env }: InstallerItem, secrets: Secrets): Record<string, string> | undefined {
  const values: Record<string, string> = {};
  for (const [name, one] of Object.entries(env)) {
    const found = typeof one === "string" ? { value: one } : secrets.of(one.secret);
    if ("missing" in found) return undefined;
    values[name] = found.value;
  }
  return values;
}

/** The check gets no secrets, because `drift` runs it too and may have none. */
export function checkScript(item: InstallerItem, machine: Machine): string | undefined {
  if (!item.check) return undefined;
  const script = `${setting(machine, plainEnv(item), false)}\n${item.check}`;
  return `(\n${hostScript("extras/installer")}\n${sh`run_check ${script} ${checkSeconds}`}\n)`;
}

export function hashesOf(item: InstallerItem, secrets: Secrets, salt: string): { declared: string; secrets?: string } {
  const { create, update, triggers, asRoot } = item;
  const env = wholeEnv(item, secrets);
  return {
    declared: saltedHash(salt, canonical({ create, update, triggers, asRoot, env: plainEnv(item) })),
    secrets: env && saltedHash(salt, canonical(env)),
  };
}

export function marksOf(item: InstallerItem, salt: string): string[] {
  const scripts = [item.create, ...(item.delete ? [item.delete] : [])];
  return scripts.map((script) => saltedHash(salt, canonical([script, plainEnv(item)])));
}

export interface Need {
  script: "create" | "update";
  change: Change;
}

export function needOf(
  name: string,
  item: InstallerItem,
  record: InstallerRecord | undefined,
  { observed, machine, secrets }: Pick<Planning, "observed" | "machine" | "secrets">,
): Need | undefined {
  const need = (script: Need["script"], details: Partial<Change>): Need => ({
    script,
    change: { ...installerChange(name, "change"), declared: `(runs ${script})`, ...details },
  });
  if (!record) return need("create", { action: "add" });
  if (!record.hashes) return need("create", { observed: "(its last run did not finish)" });
  const { declared, secrets: given = record.hashes.secrets } = hashesOf(item, secrets, record.salt);
  if (declared !== record.hashes.declared || given !== record.hashes.secrets)
    return need(item.update ? "update" : "create", {});
  const check = checkScript(item, machine);
  if (check && !observed.succeeded(check)) return need("create", { cause: "edited", observed: "(its check fails)" });
  return undefined;
}

export function installerChange(name: string, action: Change["action"]): Change {
  return { kind: "installer", item: `installer ${name}`, action, cause: "pending" };
}

declare module "../../../src/converge/declaration.js" {
  interface Items {
    /** By name, in the order in which they run. */
    installers?: Record<string, InstallerItem>;
  }
}

/** This kind only reports. Each installer is a Pulumi resource of its own, so an apply of the host skips it. */
export const installers: Kind<Record<string, InstallerItem>> = {
  section: "installers",
  probes(declared = {}, _applied, { machine, layout }): Probe[] {
    const checks = Object.values(declared).flatMap((item) => checkScript(item, machine) ?? []);
    return [listRecords(layout), ...checks].map((script) => ({ script }));
  },

  plan(declared = {}, _applied, planning) {
    const { plan, layout, observed, secrets } = planning;
    const records = readRecords(layout, observed);
    for (const [name, item] of Object.entries(declared)) {
      const need = needOf(name, item, records.get(name), planning);
      if (need) plan.postponed.push(need.change);
      if (!wholeEnv(item, secrets))
        plan.notes.push(`the secrets of installer ${name} were not checked at their source`);
    }
    for (const { name, owner } of records.values()) {
      if (owner.inInventory && !Object.hasOwn(declared, name)) plan.postponed.push(installerChange(name, "remove"));
    }
  },
};
