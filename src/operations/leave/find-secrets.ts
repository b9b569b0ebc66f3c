// Finds the secrets on a host, before any of them is removed.
import { backupsOf } from "../../../components/backups/host/program.js";
import { observe, type Host } from "../../converge/index.js";
import type { Inspection } from "../../converge/inspect.js";
import { isIssuedRef } from "../../converge/issued.js";
import { isHarmless, looksSecret } from "../../secrets/credentials.js";
import { sh } from "../../shell.js";
import { inspect } from "../inspect.js";
import { parseSettings, type Withdrawn } from "../secrets/copies.js";
import { usesIn } from "../secrets/uses.js";

export interface SecretsOnHost {
  found: Inspection;
  given: Withdrawn;
  /** Where the host has credentials that the inventory does not declare. */
  undeclared: string[];
}

const listFiles = (home: string): string => sh`
  for folder in ${home} ${home}/profiles/* ${home}/profiles/.off/*; do
    for file in "$folder/.env" "$folder/config.yaml" "$folder/auth.json"; do
      [ ! -s "$file" ] || printf '%s\\n' "$file"
    done
  done`;

const served = (path: string): string => path.replace("/profiles/.off/", "/profiles/");

export async function findSecrets(host: Host): Promise<SecretsOnHost> {
  const list = listFiles(backupsOf(host).home);
  const found = await inspect(host, { probes: [{ script: list }] });
  const paths = found.observed.output(list).split("\n").filter(Boolean);
  const logins = paths.filter((path) => path.endsWith("/auth.json"));
  const settings = paths.filter((path) => !logins.includes(path));
  const probes = settings.map((file) => ({ file }));
  const observed = await observe(host, probes);

  const declared = usesIn({ keys: host.target.keys });
  const applied = found.manifests.own?.applied.keys ?? {};
  const ours = Object.entries(applied).flatMap(([item, keys]) =>
    Object.keys(keys).flatMap((key) => (keys[key]!.secret ? [{ item, key }] : [])),
  );
  const given = { keys: [...new Set([...declared, ...ours].map(({ key }) => key))], values: found.secrets.values() };
  const undeclared = logins.map((path) => `any login in ${path}`);
  for (const path of settings) {
    const among = (uses: typeof ours, key: string): boolean =>
      uses.some((use) => use.item === served(path) && use.key === key);
    for (const [key, value] of Object.entries(parseSettings(path, observed.file(path)?.bytes)?.values() ?? {})) {
      if (typeof value !== "string") continue;
      if (among(ours, key)) given.values.push(value);
      const isCredential = among(ours, key) || (looksSecret(key) && !isHarmless(value));
      const isIssued = isIssuedRef(host.target.keys?.[served(path)]?.[key]);
      if (isCredential && !among(declared, key) && !isIssued) undeclared.push(`${key} in ${path}`);
    }
  }
  return { found, given, undeclared };
}
