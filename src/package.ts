import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";

const manifest = createRequire(import.meta.url).resolve("hermes-fleet/package.json");

export const packageRoot = dirname(manifest);
export const { version: packageVersion } = JSON.parse(readFileSync(manifest, "utf8")) as { version: string };
