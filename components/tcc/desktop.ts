import * as z from "zod";
import type { Items, Machine } from "../../src/converge/declaration.js";
import { downloadSource, expand, hostPath, locate, sha256 } from "../spec/fields.js";
import type { Refuse } from "../spec/refuse.js";

const bundle = z.strictObject({
  url: downloadSource.describe("A zip or dmg that holds Hermes.app: a URL, or a path on the Mac."),
  sha256: sha256.describe("The download is refused unless it has this hash."),
});

export const bundlesShape = {
  arm64: bundle.optional().describe("The bundle for Apple silicon."),
  x64: bundle.optional().describe("The bundle for Intel Macs."),
  teamId: z
    .string()
    .regex(/^[A-Z0-9]{10}$/, "must be an Apple Team ID: 10 capital letters and digits")
    .optional()
    .describe("The bundle is refused unless this Apple developer signed it."),
  folder: hostPath.default("~/Applications").describe("Where Hermes.app goes."),
};

export const desktopSchema = z.strictObject({
  ...bundlesShape,
  build: z.boolean().optional().describe("Build the app from `hermes.commit`, in place of a bundle."),
});

type Desktop = z.output<typeof desktopSchema>;

const architectureOf = (platform: string): "arm64" | "x64" => (platform.endsWith("arm64") ? "arm64" : "x64");

export function checkBundle(desktop: Desktop, platform: string, refuse: Refuse): void {
  const architecture = architectureOf(platform);
  const url = desktop[architecture]?.url;
  if (url === undefined) refuse([architecture], `is needed, because this Mac is ${platform}`);
  else if (architecture === "x64" && /Hermes-Setup[^/]*\.dmg/i.test(url)) {
    refuse(["x64", "url"], "is the bootstrapper, which runs only on Apple silicon; use the mac-x64 bundle");
  }
}

export function renderDesktop(desktop: Desktop, machine: Machine, sign: boolean, commit = ""): Items {
  const download = desktop.build ? undefined : desktop[architectureOf(machine.platform)];
  const origin = download
    ? { ...download, url: locate(download.url, machine.home), teamId: desktop.teamId }
    : { commit };
  return { desktop: { path: `${expand(desktop.folder, machine.home)}/Hermes.app`, sign, ...origin } };
}
