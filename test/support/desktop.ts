// Desktop bundles for a simulated Mac to download, and the questions that tests ask of the installed app.
import { sha256 } from "../../src/hash.js";
import { output } from "../lab/mac/index.js";
import type { Mac } from "../lab/mac/mac.js";
import { read } from "./fleet.js";

export const appPath = "~/Applications/Hermes.app";
export const bundleId = "com.nousresearch.hermes";
export const keychain = "~/Library/Keychains/hermes-fleet.keychain-db";

/** Puts an archive in ~/downloads, and returns its entry for the inventory. */
export async function publish(mac: Mac, options: Parameters<Mac["makeArchive"]>[0] = {}) {
  const bytes = await mac.makeArchive(options);
  const path = `${mac.home}/downloads/${sha256(bytes)}`;
  await output(mac.ssh(`mkdir -p ~/downloads; base64 -d >${path}`, { input: bytes.toString("base64") }));
  return { url: `file://${path}`, sha256: sha256(bytes) };
}

export const requirementOf = (mac: Mac, path = appPath): Promise<string> => read(mac, `codesign -d -r- ${path}`);

/** The SHA-1 of each identity in our keychain. */
export async function signerOf(mac: Mac): Promise<string> {
  const listing = await read(mac, `security find-identity -p codesigning ${keychain}`);
  return `${listing.match(/[0-9A-F]{40}/g) ?? ""}`.toLowerCase();
}
