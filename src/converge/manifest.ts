import * as z from "zod";
import { memoized } from "../cache.js";
import { FleetError } from "../errors.js";
import { isMap, parseJson } from "../json.js";
import { sh } from "../shell.js";
import type { Applied } from "./declaration.js";
import type { Layout } from "./layout.js";
import type { Observed, Probe } from "./observe.js";

export const manifestFormat = 1;

const ownerSchema = z.object({
  /** The Pulumi resource's ID. Only that resource may remove the scope. */
  token: z.string(),
  name: z.string(),
  stack: z.string(),
  /** The identity of the repository that applied it, if that had one. */
  fleet: z.string().optional(),
  /** The old stack has released the host, and the inventory entry of this name may take it over. */
  handedOver: z.literal(true).optional(),
});

const manifestSchema = z.object({
  format: z.literal(manifestFormat),
  scope: z.string(),
  owner: ownerSchema,
  /** Counts the confirmed changes. */
  generation: z.number(),
  salt: z.string(),
  claims: z.array(z.string()),
});

export type Owner = z.infer<typeof ownerSchema>;

/** The host's own record of what one scope last applied. It contains hashes, never values. */
export type Manifest = z.infer<typeof manifestSchema> & { applied: Applied };

/** The part of the kinds that a manifest's schema is built from. */
type Sections = readonly { section: string; applied?: z.ZodType }[];

const schemaFor = memoized((kinds: Sections): z.ZodType<Manifest> => {
  const sections = kinds.flatMap(({ section, applied }) => (applied ? [[section, applied.optional()] as const] : []));
  return manifestSchema.extend({ applied: z.strictObject(Object.fromEntries(sections)) });
});

export interface Manifests {
  own?: Manifest;
  /** The manifest's file exists, but cannot be read. An apply sets it aside, and makes a new one from the host. */
  damaged: boolean;
  others: Manifest[];
}

export function manifestPath(layout: Layout, scope: string): string {
  return `${layout.manifests}/${scope}.json`;
}

const readOthers = (layout: Layout, scope: string): string => sh`
  for file in ${layout.manifests}/*.json; do
    [ "$file" = ${manifestPath(layout, scope)} ] || [ ! -f "$file" ] || read_small "$file"
  done`;

export function manifestProbes(layout: Layout, scope: string): Probe[] {
  return [{ file: manifestPath(layout, scope) }, { script: readOthers(layout, scope) }];
}

export function parseManifests(kinds: Sections, layout: Layout, scope: string, observed: Observed): Manifests {
  const file = observed.fileOrProblem(manifestPath(layout, scope));
  const own = file && !(file instanceof FleetError) ? parseManifest(kinds, file.bytes.toString()) : undefined;
  const others = observed.output(readOthers(layout, scope)).split("\n").filter(Boolean);
  return { own, damaged: Boolean(file && !own), others: others.flatMap((line) => parseManifest(kinds, line) ?? []) };
}

/** A manifest is one line, so that one script can print several. */
export function formatManifest(manifest: Manifest): string {
  return `${JSON.stringify(manifest)}\n`;
}

function parseManifest(kinds: Sections, text: string): Manifest | undefined {
  const data = parseJson(z.unknown(), text);
  const parsed = schemaFor(kinds).safeParse(data);
  const hasUnknownKinds = parsed.error?.issues.some((issue) => issue.code === "unrecognized_keys");
  if (hasUnknownKinds || (isMap(data) && Number(data.format) > manifestFormat)) {
    throw new FleetError("its manifest was written by a newer hermes-fleet.", "upgrade hermes-fleet here.");
  }
  return parsed.data;
}
