// Whether `up` would work on a host. The planner knows most of that already, and its refusals are passed on.
import { definitionsIn, definitionsProbe, doubtNote } from "../../../components/adoption/host/definitions.js";
import type { Target } from "../../converge/declaration.js";
import { Host, type Controller } from "../../converge/host.js";
import { observeIdentified } from "../../converge/identity.js";
import type { Observed } from "../../converge/observe.js";
import type { Plan } from "../../converge/plan.js";
import { UnreachableError } from "../../errors.js";
import { sh } from "../../shell.js";
import { LoginRefusedError, UntrustedKeyError } from "../../ssh/failures.js";
import { previewAccount } from "../create-account.js";
import { inspect } from "../inspect.js";
import { diskCheck } from "../status/disk.js";
import { fromError, ok, problem, unknown, warning, type Check } from "./check.js";
import { checkMirror, mirrorProbes } from "./mirror.js";

const again = "fix that, and run doctor again.";
const theRest = unknown("the rest", "nothing more can be checked until that is fixed", "run doctor again afterwards.");

const scripts = {
  hasSystemd: "[ -d /run/systemd/system ]",
  mayLinger: "pkcheck --action-id org.freedesktop.login1.set-self-linger --process $$",
  // Listing runs nothing as root. A group counts too: its password is all that stands in the way.
  hasSudo: `[ "$(id -u)" = 0 ] || id -Gn | tr ' ' '\\n' | grep -Eqx 'sudo|wheel|admin' || sudo -n -l >/dev/null`,
};

export async function checkHost(target: Target, controller: Controller): Promise<Check[]> {
  let host: Host;
  try {
    host = await Host.connect(target, controller);
  } catch (error) {
    return [await whyNoLogin(target, controller, error), theRest];
  }
  const checks = [ok("ssh", target.login.ssh === "local" ? "this machine" : "logs in, and the host's key is trusted")];
  let topic = "identity";
  try {
    const { machine } = target;
    const own = Object.values(scripts).map((script) => ({ script }));
    const observed = await observeIdentified(host, [...own, ...diskCheck.probes(target), ...mirrorProbes(target)]);
    checks.push(ok(topic, `${machine.user} on ${machine.platform}`));
    checks.push(...(await checkAdmin(host)), checkSudo(host, observed), ...checkDisk(host, observed));
    checks.push(...checkMirror(target, observed));
    topic = "plan";
    const { plan, observed: inspected } = await inspect(host, { probes: [definitionsProbe(host.machine)] });
    return [...checks, ...checkServices(host, plan, observed), ...checkPlan(host, plan, inspected)];
  } catch (error) {
    const level = error instanceof UnreachableError ? "unknown" : "problem";
    return [...checks, fromError(topic, host.redacted(error), again, level), theRest];
  }
}

async function whyNoLogin(target: Target, controller: Controller, error: unknown): Promise<Check> {
  if (error instanceof UnreachableError) return fromError("ssh", error, again, "unknown");
  if (error instanceof UntrustedKeyError) return fromError("host key", error, again);
  if (!(error instanceof LoginRefusedError)) return fromError("ssh", error, again);
  return previewAccount(target, controller, error).then(
    () => ok("account", `${target.machine.user} cannot log in yet; \`up\` will see to that through the admin login`),
    (cause: unknown) => fromError("account", cause, again),
  );
}

async function checkAdmin(host: Host): Promise<Check[]> {
  if (!host.hasAdmin) return [];
  try {
    await host.runAsRoot("checking the admin login", ":");
    return [ok("admin", `${host.target.login.admin} has sudo`)];
  } catch (error) {
    return [fromError("admin", host.redacted(error), again, error instanceof UnreachableError ? "unknown" : "problem")];
  }
}

function checkSudo({ machine: { user } }: Host, observed: Observed): Check {
  if (!observed.succeeded(scripts.hasSudo)) return ok("sudo", `none found for ${user}`);
  const next = "give the agent an account without sudo, and set admin to a login that has it.";
  return warning("sudo", `${user} can become root, and a model runs commands as ${user}`, next);
}

function checkDisk({ target, redactor }: Host, observed: Observed): Check[] {
  const findings = diskCheck.findings(target, observed, redactor);
  if (findings.length === 0) return [ok("disk", "has room")];
  const next = "see what `df -h` says there, and make room.";
  return findings.map(({ level, text }) => ({
    topic: "disk",
    level: level === "failing" ? "problem" : level,
    text,
    next,
  }));
}

/** What launchd needs is among the plan's refusals. Missing linger is not: an apply finds it only by trying. */
function checkServices({ target, machine, hasAdmin }: Host, plan: Plan, observed: Observed): Check[] {
  if (!Object.values(target.services ?? {}).some(({ manager }) => manager === "systemd")) return [];
  if (!observed.succeeded(scripts.hasSystemd)) {
    return [problem("systemd", "this host was not booted with systemd", "use a host that was.")];
  }
  if (!plan.changes.some(({ item }) => item === "linger"))
    return [ok("systemd", "the user manager answers and lingers")];
  if (hasAdmin || observed.succeeded(scripts.mayLinger)) return [ok("systemd", "`up` will turn linger on")];
  const next = `set admin for this host, or have an administrator run: ${sh`sudo loginctl enable-linger ${machine.user}`}`;
  return [problem("systemd", `linger is off, and ${machine.user} may not turn it on`, next)];
}

function checkPlan(host: Host, { refusals, changes }: Plan, observed: Observed): Check[] {
  const packages = changes.filter(({ kind }) => kind === "packages").flatMap(({ declared }) => declared as string[]);
  const installs = packages.length > 0 ? [ok("packages", `\`up\` will install ${packages.join(", ")}`)] : [];
  if (refusals.length > 0) return [...installs, ...refusals.map((one) => fromError("plan", host.redacted(one), again))];
  const doubts = definitionsIn(observed, host.machine).flatMap(doubtNote);
  if (doubts.length > 0)
    return [...installs, ...doubts.map((doubt) => unknown("plan", doubt, "state HERMES_HOME in it, or remove it."))];
  return [...installs, ok("plan", "nothing stands in the way of `up`: no missing tool, and no rival gateway")];
}
