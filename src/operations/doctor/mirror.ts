// Whether a host that installs through a mirror can install a Hermes that has its own package manager.
import { installTools } from "../../../components/hermes/host/steps.js";
import type { Target } from "../../converge/declaration.js";
import type { Observed, Probe } from "../../converge/observe.js";
import { mirrorAdvice } from "../../hermes/packages.js";
import { abilitiesOf } from "../../hermes/releases.js";
import { warning, type Check } from "./check.js";

const mirrorVariable =
  /^(UV_(CONFIG_FILE|DEFAULT_INDEX|INDEX|INDEX_URL|FIND_LINKS|OFFLINE)|PIP_(INDEX_URL|FIND_LINKS))$/;
const proxyVariable = /^(https|all)_proxy$/i;

/** The names, and never the values, of the variables that an install would find or derive on the host. */
const listVariables = ({ machine }: Target): string =>
  `(\n${installTools(machine)}\nfollow_package_mirror\nenv | sed -n 's/^\\([A-Za-z_]*\\)=..*/\\1/p'\n)`;

const ignoresMirrors = ({ release }: Target): boolean =>
  release?.method === "installer" && abilitiesOf(release.version).hasPackageManager;

export const mirrorProbes = (target: Target): Probe[] =>
  ignoresMirrors(target) ? [{ script: listVariables(target) }] : [];

export function checkMirror(target: Target, observed: Observed): Check[] {
  if (!ignoresMirrors(target)) return [];
  const names = [...observed.output(listVariables(target)).split("\n"), ...Object.keys(target.release!.installEnv)];
  if (!names.some((name) => mirrorVariable.test(name)) || names.some((name) => proxyVariable.test(name))) return [];
  const text =
    "this host has settings for a package mirror, and no proxy. If it reaches nothing else, the install will fail";
  return [warning("mirror", text, `${mirrorAdvice}.`)];
}
