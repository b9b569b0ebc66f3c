// A closer look at one host, for a gateway that hangs.
import { inSandbox } from "../../../components/sandbox/host/run.js";
import type { Target } from "../../converge/declaration.js";
import { gatewaysOf } from "../../converge/gateway/declared.js";
import { isContained, lineageOf, type GatewayRef } from "../../converge/gateway/health.js";
import { livenessProbes, readLiveness } from "../../converge/gateway/liveness.js";
import type { Controller, Host } from "../../converge/host.js";
import { observe } from "../../converge/observe.js";
import { defaultProfile } from "../../hermes/profile-folders.js";
import { abilitiesOf } from "../../hermes/releases.js";
import { sh } from "../../shell.js";
import { runLine } from "../exec.js";
import { formatLine, readLogs } from "../logs/read.js";
import { sourcesOf } from "../logs/sources.js";
import { reach } from "../reach.js";
import { fromError, ok, problem, unknown, warning, type Check } from "./check.js";

const shownErrors = 20;
const doctorMs = 120_000;

export async function checkGateways(target: Target, controller: Controller): Promise<Check[]> {
  const checks: Check[] = [];
  let host: Host | undefined;
  try {
    host = await reach(target, controller);
    const isInstalled = sh`[ -x ${host.layout.hermes} ]`;
    if (!(await observe(host, [{ script: isInstalled }])).succeeded(isInstalled)) {
      return [ok("gateway", "Hermes is not installed yet")];
    }
    checks.push(await lastErrors(host, target), await ownDoctor(host, target));
    for (const gateway of gatewaysOf(target)) checks.push(...(await checkGateway(host, gateway)));
    return checks;
  } catch (error) {
    return [...checks, fromError("gateway", host?.redacted(error) ?? error, "run doctor again.", "unknown")];
  }
}

async function lastErrors(host: Host, target: Target): Promise<Check> {
  const topic = "last errors";
  const { lines, unread } = await readLogs(host, sourcesOf(target, undefined, "errors.log"), shownErrors);
  const output = lines.map((line) => formatLine(line)).join("\n") || undefined;
  if (unread.length === 0) return { ...ok(topic, output ? "as logged" : "none logged"), output };
  return { ...unknown(topic, `could not read ${unread.join(", or ")}`, "read that as root on the host."), output };
}

async function ownDoctor(host: Host, { name, release }: Target): Promise<Check> {
  const topic = "hermes doctor";
  const command = sh`env HERMES_HOME=${release!.hermesHome} NO_COLOR=1 ${host.layout.hermes} -p default doctor`;
  const line = `${inSandbox(host.target, defaultProfile, command)} 2>&1`;
  const { status, exitCode, stdout, problem } = await runLine(host, line, doctorMs);
  const output = stdout.trimEnd() || undefined;
  if (problem) return unknown(topic, problem, `run \`hermes-fleet hermes ${name} -- doctor\` to watch it.`);
  if (status === "ok") return { ...ok(topic, "it ran; read its report, as some releases exit 0 regardless"), output };
  return { ...warning(topic, `it exited with ${exitCode}`, "follow its advice, through the inventory."), output };
}

async function checkGateway(host: Host, { ref, role }: GatewayRef): Promise<Check[]> {
  const { machine, redactor, target } = host;
  const readReport = sh`read_small ${role.home}/gateway_state.json`;
  const observed = await observe(host, [...livenessProbes([{ ref, role }], machine), { script: readReport }]);
  const { liveness, status: service } = readLiveness([{ ref, role }], observed, machine)[0]!;
  const { state, reason } = liveness;
  const lineage = lineageOf(role.home, observed);

  const text = redactor.text([`${ref.name} is ${state}`, reason].filter(Boolean).join(": "));
  const restart = `\`hermes-fleet restart --host ${target.name}\``;
  const next =
    state === "hung"
      ? `keep this report, and run ${restart}.`
      : `fix what its last errors name, then run \`hermes-fleet up\` or ${restart}.`;
  const health = state === "serving" ? ok("gateway", text) : problem("gateway", text, next);
  if (!lineage.includes(service.pid ?? 0)) return [health];
  if (isContained(role.home, observed)) {
    return [health, ok("stacks", "not asked for, because this gateway is in a container; `docker top` shows its pid")];
  }
  return [health, await stacksOf(host, role.home, lineage[0]!, observed.output(readReport))];
}

/**
 * The signal kills a gateway that does not expect it. So only its own state report counts, not the release that is
 * declared or on disk, and only once it has started. Releases that report no version all die.
 */
export function survivesSignal(pid: number, report: string): boolean {
  try {
    const { pid: writer, code_version: version, gateway_state: state } = JSON.parse(report) as Record<string, unknown>;
    const hasStarted = state === "running" || state === "degraded" || state === "draining";
    const isVersion = typeof version === "string" && /^\d+\.\d+\.\d+/.test(version);
    return writer === pid && hasStarted && isVersion && abilitiesOf(version).dumpsStacks;
  } catch {
    return false;
  }
}

async function stacksOf(host: Host, home: string, pid: number, report: string): Promise<Check> {
  const topic = "stacks";
  const fromOutside = `as root on the host, \`py-spy dump --pid ${pid}\` shows them.`;
  if (!survivesSignal(pid, report)) {
    return ok(topic, `not asked for, because the signal could kill this gateway; ${fromOutside}`);
  }
  const dump = await host.run(
    "asking for the gateway's stacks",
    sh`log=${home}/logs/gateway_faulthandler.log
    size() { if is_readable "$log"; then wc -c <"$log" | tr -d ' '; else echo 0; fi; }
    before=$(size)
    kill -s USR2 ${pid}
    for _ in 1 2 3 4 5; do sleep 1; [ "$(size)" = "$before" ] || break; done
    [ "$(size)" = "$before" ] || tail -c "+$((before + 1))" "$log" | head -c 1048576`,
  );
  if (!dump.trim()) return unknown(topic, `process ${pid} wrote none`, fromOutside);
  return { ...ok(topic, `of process ${pid}`), output: host.redactor.text(dump.trimEnd()) };
}
