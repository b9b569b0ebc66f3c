import { onMac } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { largestFile } from "../../src/converge/limits.js";
import { hasVendorToken, looksSecret } from "../../src/secrets/credentials.js";
import { machineOf, needsAdmin, type Account } from "../spec/account.js";
import { expand, isWithin } from "../spec/fields.js";
import { under, type Refuse } from "../spec/refuse.js";
import { reservedServiceName } from "./host/service-status.js";
import type { ExtrasSpec, InstallerSpec } from "./schema.js";

type Spec = Account & ExtrasSpec & { hermes: { home: string }; backups?: { folder?: string } };

export function checkExtras(spec: Spec, refuse: Refuse): void {
  checkFiles(spec, refuse);
  checkServices(spec, refuse);
  for (const [name, one] of Object.entries(spec.installers ?? {})) {
    checkRoot({ ...one, admin: spec.admin }, under(refuse, "installers", name));
    checkCredentials(one, under(refuse, "installers", name));
  }
}

/** Pulumi's state stores the whole installer for its `delete`, so a literal credential would be stored too. */
export function checkCredentials({ env, ...rest }: InstallerSpec, refuse: Refuse): void {
  const texts = [
    ...Object.entries(env).map(([name, value]) => [["env", name], value] as const),
    ...Object.entries(rest).map(([key, value]) => [[key], value] as const),
  ];
  for (const [path, value] of texts) {
    if (typeof value !== "string") continue;
    const isNamed = path.length > 1 && looksSecret(path[1]!) && /^(?=.*\d)(?=.*[A-Za-z])[\w+=-]{20,}$/.test(value);
    if (!isNamed && !hasVendorToken(value)) continue;
    refuse([...path], "holds a credential, which Pulumi's state would keep; declare it under env as { secret: ... }");
  }
}

export function checkRoot({ asRoot, admin }: { asRoot: boolean; admin?: string }, refuse: Refuse): void {
  if (asRoot && !admin) refuse(["asRoot"], needsAdmin);
}

function checkServices(spec: Spec, refuse: Refuse): void {
  const { services, files = {}, hermes } = spec;
  if (!services) return;
  const { home } = machineOf(spec);
  const watchable = [...Object.keys(files), `${hermes.home}/.env`, `${hermes.home}/config.yaml`];
  for (const [name, { watches, schedule }] of Object.entries(services)) {
    const refuseHere = under(refuse, "services", name);
    if (reservedServiceName.test(name))
      refuseHere([], "is a name that hermes-fleet keeps for its own services; choose another");
    if (schedule && watches.length > 0)
      refuseHere(["watches"], "has no effect with schedule, since each run starts afresh");
    for (const [index, path] of watches.entries()) {
      if (watchable.some((one) => expand(one, home) === expand(path, home))) continue;
      refuseHere(["watches", index], `names ${path}, which no apply changes; declare it under files`);
    }
  }
}

export function checkFiles(spec: Spec, refuse: Refuse): void {
  if (!spec.files) return;
  const machine = machineOf(spec);
  const isMac = onMac(machine);
  // A Mac's disk usually ignores case, and how an accent is spelt.
  const placeOf = (path: string): string => {
    const absolute = expand(path, machine.home);
    return isMac ? absolute.normalize().toLowerCase() : absolute;
  };
  const taken = reservedPaths(spec, isMac).map(([path, what]) => [placeOf(path), what] as const);
  for (const [path, { content }] of Object.entries(spec.files)) {
    if (typeof content === "string" && Buffer.byteLength(content) > largestFile) {
      refuse(["files", path, "content"], "is larger than the limit of 4 MB");
    }
    const place = placeOf(path);
    const [, what] = taken.find(([other]) => overlap(place, other)) ?? [];
    const message = path.endsWith("/") ? "names a folder; name the file" : what && `clashes with ${what}`;
    if (message) refuse(["files", path], message);
    else taken.push([place, `${path}, which is declared too`]);
  }
}

/** Paths that `files` may not use. A final `*` stands for the rest of a name. */
function reservedPaths(spec: Spec, isMac: boolean): [path: string, what: string][] {
  const units = isMac ? "~/Library/LaunchAgents/ai.hermes.*" : "~/.config/systemd/user/hermes-*";
  const paths: [string | undefined, string][] = [
    [
      spec.hermes.home,
      "Hermes's data; use config, env, persona, skills or a job's script for that, or a path outside it",
    ],
    [`${expand(spec.hermes.home, machineOf(spec).home)}.restores`, "what a restore keeps of Hermes's data"],
    [layoutOf(machineOf(spec)).root, "hermes-fleet's own folder"],
    [spec.backups?.folder, "the folder of the backups"],
    ["~/.local/bin/hermes", "the hermes command"],
    ["~/.local/bin/hermes-acp", "a command that Hermes writes itself"],
    ["~/.local/bin/hermes-agent", "a command that Hermes writes itself"],
    ["~/.local/state/hermes", "the locks that Hermes's gateways write"],
    [units, "the services of Hermes and hermes-fleet; declare yours under services"],
    ["~/.ssh/authorized_keys", "the keys that let hermes-fleet in, which a removal would delete"],
    [isMac ? "~/.zprofile" : undefined, "the file in which hermes-fleet sets the PATH"],
  ];
  return paths.flatMap(([path, what]) => (path ? [[path, what]] : []));
}

/** Whether the two are the same, or one is inside the other. */
function overlap(path: string, other: string): boolean {
  if (other.endsWith("*") && path.startsWith(other.slice(0, -1))) return true;
  return isWithin(path, other) || other.startsWith(`${path}/`);
}
