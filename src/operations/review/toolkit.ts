import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { FleetError } from "../../errors.js";

const name = "hermes-fleet";
const ranges = z.record(z.string(), z.string()).optional();
const manifestSchema = z.object({
  name: z.string().optional(),
  version: z.string().optional(),
  dependencies: ranges,
  devDependencies: ranges,
});
const lockSchema = z.object({
  packages: z
    .record(z.string(), z.object({ version: z.string().optional(), resolved: z.string().optional() }))
    .optional(),
});

/** The toolkit that a project pins: by its lock file, else by its package.json. A clone of the toolkit pins itself. */
export function toolkitOf(root: string): string | undefined {
  const manifest = readJson(root, "package.json", manifestSchema);
  if (manifest?.name === name) return manifest.version;
  const locked = readJson(root, "package-lock.json", lockSchema)?.packages?.[`node_modules/${name}`];
  const commit = /#([0-9a-f]{12})[0-9a-f]*$/.exec(locked?.resolved ?? "")?.[1];
  if (locked?.version) return commit ? `${locked.version} at ${commit}` : locked.version;
  // A git URL may contain a login.
  return (manifest?.dependencies?.[name] ?? manifest?.devDependencies?.[name])?.replace(/(?<=\/\/)[^/]*@/, "");
}

function readJson<T>(root: string, file: string, schema: z.ZodType<T>): T | undefined {
  if (!existsSync(join(root, file))) return undefined;
  try {
    return schema.parse(JSON.parse(new TextDecoder().decode(readFileSync(join(root, file)))));
  } catch {
    throw new FleetError(`${file} is not what npm writes, so the toolkit's version cannot be read from it.`);
  }
}
