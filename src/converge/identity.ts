import { posix } from "node:path";
import { FleetError } from "../errors.js";
import type { Machine } from "./declaration.js";
import type { Observed, Probe } from "./observe.js";

// Under Rosetta a Mac calls itself x86_64, but still admits to having arm64.
const identify = `
  system=$(uname -sm)
  case $system in Darwin*) [ "$(/usr/sbin/sysctl -n hw.optional.arm64)" != 1 ] || system="Darwin arm64" ;; esac
  printf '%s\\n' "$system" "$(id -un)" "$HOME"`;

const architectures: Partial<Record<string, string>> = { x86_64: "x64", aarch64: "arm64" };

export const identityProbe: Probe = { script: identify };

/** Rendering trusts the declared platform, user and home, so nothing else counts until the host agrees. */
export function requireIdentity(declared: Machine, observed: Observed): void {
  const [uname = "", user = "", home = ""] = observed.output(identify).split("\n");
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
