import { posix } from "node:path";
import { FleetError } from "../errors.js";
import type { Connection } from "../ssh/connection.js";
import { onMac, type Machine } from "./declaration.js";
import type { Host } from "./host.js";
import { observe, type Observed, type Probe } from "./observe.js";

// Under Rosetta a Mac calls itself x86_64, but still admits to having arm64.
const nameMac = `
  system=$(uname -sm)
  case $system in Darwin*) [ "$(/usr/sbin/sysctl -n hw.optional.arm64)" != 1 ] || system="Darwin arm64" ;; esac
  echo "$system"`;

const identify = (machine: Machine): string =>
  `${onMac(machine) ? nameMac : "uname -sm || echo"}; id -un || echo; printf '%s\\n' "$HOME"`;

const architectures: Partial<Record<string, string>> = { x86_64: "x64", aarch64: "arm64" };

const answers = new WeakMap<Connection, string>();

/**
 * Observes a host, if it is the declared one. Rendering trusts the declared platform, user and home, so nothing else
 * counts until the host agrees. A connection is asked once, along with its first probes.
 */
export async function observeIdentified(host: Host, probes: Probe[] = []): Promise<Observed> {
  const script = identify(host.machine);
  const known = answers.get(host.connection);
  const observed = await observe(host, known ? probes : [{ script }, ...probes]);
  const answer = known ?? observed.output(script);
  requireIdentity(host.machine, answer);
  answers.set(host.connection, answer);
  return observed;
}

function requireIdentity(declared: Machine, answer: string): void {
  const [uname = "", user = "", home = ""] = answer.split("\n");
  const [system = "", architecture = ""] = uname.split(" ");
  const platform = `${system.toLowerCase()}-${architectures[architecture] ?? architecture}`;
  const found = { platform, user, home: posix.resolve("/", home) };
  const mismatches = (["platform", "user", "home"] as const)
    .filter((key) => found[key] !== declared[key])
    .map((key) => `its ${key} is ${found[key]}, not ${declared[key]}`);
  if (mismatches.length > 0) {
    throw new FleetError(
      `this is not the host that was declared: ${mismatches.join("; ")}.`,
      "check where ssh leads, or correct platform, user or home in the inventory.",
    );
  }
}
