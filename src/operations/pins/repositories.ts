import { cached } from "../../cache.js";
import { FleetError } from "../../errors.js";
import type { InventoryHost } from "../../inventory/load.js";
import { SecretResolver } from "../../secrets/resolve.js";
import type { Repository } from "./git.js";
import { officialRepository } from "./upstream.js";

/** The answer of each host's repository, by host name. Each repository is asked once. */
export async function resolveFor<T>(
  hosts: InventoryHost[],
  root: string,
  resolve: (repository: Repository) => Promise<T>,
): Promise<Map<string, T>> {
  const byUrl = new Map<string, Promise<T>>();
  const answers = new Map<string, T>();
  for (const host of hosts) {
    const repository = await repositoryOf(host, root);
    answers.set(host.name, await cached(byUrl, repository.url, () => resolve(repository)));
  }
  return answers;
}

async function repositoryOf({ name, spec }: InventoryHost, root: string): Promise<Repository> {
  const declared = spec.hermes.installEnv.HERMES_REPO_URL || officialRepository;
  if (typeof declared === "string") return { url: declared };
  const resolution = await new SecretResolver(root).resolve(declared.secret);
  if ("missing" in resolution) throw new FleetError(`${name}: HERMES_REPO_URL is missing: ${resolution.missing}`);
  return { url: resolution.value, isSecret: true };
}
