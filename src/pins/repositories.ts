import { FleetError } from "../errors.js";
import type { InventoryHost } from "../inventory/load.js";
import { SecretResolver } from "../secrets/resolve.js";
import { officialRepository, resolvePin, type Pin, type Repository } from "./upstream.js";

/** What a name means for each host, by host name. Each repository is asked once. */
export async function resolveFor(hosts: InventoryHost[], root: string, wanted: string): Promise<Map<string, Pin>> {
  const byUrl = new Map<string, Pin>();
  const pins = new Map<string, Pin>();
  for (const host of hosts) {
    const repository = await repositoryOf(host, root);
    const pin = byUrl.get(repository.url) ?? (await resolvePin(repository, wanted));
    byUrl.set(repository.url, pin);
    pins.set(host.name, pin);
  }
  return pins;
}

async function repositoryOf({ name, spec }: InventoryHost, root: string): Promise<Repository> {
  const declared = spec.hermes.installEnv.HERMES_REPO_URL || officialRepository;
  if (typeof declared === "string") return { url: declared };
  const resolution = await new SecretResolver(root).resolve(declared.secret);
  if ("missing" in resolution) throw new FleetError(`${name}: HERMES_REPO_URL is missing: ${resolution.missing}`);
  return { url: resolution.value, isSecret: true };
}
