// What the engine needs before its first run in a folder: a Pulumi, and this package where Pulumi.yaml looks for it.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import type { PulumiCommandOptions } from "@pulumi/pulumi/automation/index.js";
import { FleetError, messageOf } from "../../errors.js";
import { packageRoot } from "../../package.js";

export const pinnedPulumi = "3.281.0";

const sdkManifest = (): string => createRequire(import.meta.url).resolve("@pulumi/pulumi/package.json");

/** Returns the folder that it added to PATH, if the operator has no `pulumi` of their own. */
export async function prepareEngine(root: string): Promise<string | undefined> {
  linkToolkit(root);
  const path = process.env.PATH ?? "";
  if (path.split(delimiter).some((folder) => existsSync(join(folder, "pulumi")))) return undefined;
  const folder = join(process.env.PULUMI_HOME || join(homedir(), ".pulumi"), "versions", pinnedPulumi);
  const bin = join(folder, "bin");
  if (!existsSync(join(bin, "pulumi"))) await fetchPulumi(folder);
  process.env.PATH = [bin, path].join(delimiter);
  return bin;
}

async function fetchPulumi(folder: string): Promise<void> {
  console.error(`There is no pulumi on PATH. Fetching Pulumi ${pinnedPulumi} into ${folder}`);
  const { PulumiCommand } = await import("@pulumi/pulumi/automation/index.js");
  // The SDK takes a version only as an instance of the class that it uses itself.
  const semver = createRequire(sdkManifest())("semver") as { parse(text: string): PulumiCommandOptions["version"] };
  // Moved into place when whole, so that a download which is cut short is never taken for an engine.
  const partial = `${folder}.${process.pid}`;
  try {
    await PulumiCommand.install({ version: semver.parse(pinnedPulumi), root: partial });
    if (existsSync(join(folder, "bin/pulumi"))) return;
    rmSync(folder, { recursive: true, force: true });
    renameSync(partial, folder);
  } catch (error) {
    throw new FleetError(
      `There is no pulumi on PATH, and Pulumi ${pinnedPulumi} could not be fetched: ${messageOf(error).trim()}`,
      "install Pulumi 3.125 or later yourself: https://www.pulumi.com/docs/install/",
    );
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}

/** Whether the project's package.json names the hermes-fleet that it uses. */
export function pinsToolkit(root: string): boolean {
  const manifest = join(root, "package.json");
  return existsSync(manifest) && /"hermes-fleet"\s*:/.test(readFileSync(manifest, "utf8"));
}

/** A project that pins no hermes-fleet runs the one that is running now, such as a global install. */
export function linkToolkit(root: string): void {
  if (!readFileSync(join(root, "Pulumi.yaml"), "utf8").includes("node_modules/hermes-fleet")) return;
  const links = { "hermes-fleet": packageRoot, "@pulumi/pulumi": dirname(sdkManifest()) };
  if (pinsToolkit(root) && !existsSync(join(root, "node_modules/hermes-fleet"))) {
    throw new FleetError(
      "package.json names a hermes-fleet that is not installed here.",
      "run `npm ci --allow-git=all`.",
    );
  }
  for (const [name, target] of Object.entries(links)) {
    const link = join(root, "node_modules", name);
    if (existsSync(link)) continue;
    mkdirSync(dirname(link), { recursive: true });
    // A link may be left from an install that has moved.
    rmSync(link, { force: true });
    symlinkSync(target, link);
  }
}
