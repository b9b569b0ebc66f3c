import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { type Inventory, InventoryError, loadInventory, type Problem } from "../../../src/inventory/load.js";

export type Files = Record<string, string | Buffer>;

/** Two lines that complete any host which has an `ssh`. */
export const defaults =
  "defaults:\n  { platform: linux-x64, user: agent, hermes: { version: 0.19.0, method: pypi } }\n";

/** A project with a stack for Linux and one for Macs. A lone string is its inventory/fleet.yaml. */
export function project(files: Files | string): string {
  const root = mkdtempSync(join(tmpdir(), "fleet-inventory-"));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const all = {
    "Pulumi.yaml": "name: my-fleet\nruntime: nodejs\nstackConfigDir: stacks\n",
    "stacks/Pulumi.linux.yaml": "config:\n  hermes-fleet:platforms: [linux-x64, linux-arm64]\n",
    "stacks/Pulumi.macs.yaml": "config:\n  hermes-fleet:platforms: [darwin-arm64, darwin-x64]\n",
    ...(typeof files === "string" ? { "inventory/fleet.yaml": files } : files),
  };
  for (const [file, content] of Object.entries(all)) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), content);
  }
  return root;
}

export function load(files: Files | string): Inventory {
  return loadInventory(project(files));
}

export function refusal(run: () => unknown): InventoryError {
  try {
    run();
  } catch (error) {
    if (error instanceof InventoryError) return error;
    throw error;
  }
  throw new Error("The inventory was accepted.");
}

export function problemsOf(files: Files | string): Problem[] {
  return refusal(() => load(files)).problems;
}

/** The printed lines, without the name of the usual file. */
export function complaints(files: Files | string): string[] {
  return refusal(() => load(files))
    .message.split("\n")
    .map((line) => line.replace(/^inventory\/fleet\.yaml:/, ""));
}

/** An inventory of one valid host, `box`, whose further keys start on line 6. */
export function box(keys: string): string {
  return `${defaults}hosts:\n  box:\n    ssh: box\n${keys.replace(/^/gm, "    ")}\n`;
}
