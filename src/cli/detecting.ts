// What `init` and `add` do with a new host.
import { catchingAsync, FleetError } from "../errors.js";
import { detectHost, nameFor, type Detected, type Login } from "../operations/init/detect.js";
import { LOCAL } from "../ssh/destination.js";
import { UntrustedKeyError } from "../ssh/failures.js";
import { knownHostsFile } from "../ssh/routes.js";
import { trustKeys } from "../ssh/trust.js";
import { approval, keyTable } from "./commands/trust.js";

export function hostNameFor(ssh: string, name = nameFor(ssh)): string {
  if (!/^\w[\w.-]{0,99}$/.test(name)) throw new FleetError('--name takes up to 100 letters, digits, ".", "_" and "-".');
  return name;
}

/** If the host's key is unknown, asks the operator to trust it first, as `trust` does. */
export async function trustAndDetect(
  root: string,
  host: string,
  options: Login & { yes?: boolean },
): Promise<Detected> {
  const detected = await catchingAsync(UntrustedKeyError, detectHost(root, options));
  if (!(detected instanceof UntrustedKeyError)) return detected;
  if (detected.fault !== "unknown") throw detected;
  const { ssh, admin, sshConfig } = options;
  const logins = [ssh, admin].flatMap((one) => (one && one !== LOCAL ? { host, route: { ssh: one, sshConfig } } : []));
  const { keys } = await trustKeys({ root, logins, parallel: 2, approve: approval(options) });
  const { entry, notes } = await detectHost(root, options);
  return { entry, notes: [[`${knownHostsFile} now trusts:`, ...keyTable(keys)].join("\n  "), ...notes] };
}
