// How the guard runs on a Mac, and root's guard for what the account cannot undo.
import { posix } from "node:path";
import { sh } from "../../../shell.js";
import { renderTemplate } from "../../../templates.js";
import type { Machine } from "../../declaration.js";
import type { Host } from "../../host.js";
import type { PlanPart, Step } from "../../plan.js";
import { hostScript, prelude, replaceFile, writeBytes } from "../../scripts.js";
import { switchLimit } from "../manager.js";

// A Mac has neither setsid nor flock. The lock outlives the exec, and keeps a second guard from starting.
const alone = `$^F = 99; open my $lock, ">>", shift or die "$!\\n"; flock $lock, 6 or exit;`;
const detached = `use POSIX; exit if fork // die "$!\\n"; setsid;
  open STDIN, "<", "/dev/null"; open STDOUT, ">", "/dev/null"; open STDERR, ">", "/dev/null";`;
const untilDone = 'while [ -f "$0" ] && ! /bin/sh "$0" watch; do sleep 2; done';

/** A guard that descends from one of the desktop's jobs may end when it unloads that job, so there it is its own job. */
export function startGuard({ home }: Machine, guard: string): string {
  const folder = posix.dirname(guard);
  const command = (perl: string): string[] => [
    ...["/usr/bin/perl", "-e", `${alone} ${perl} exec @ARGV`],
    ...[`${folder}/watching`, "/bin/sh", "-c", untilDone, guard],
  ];
  const label = `ai.hermes.fleet-${posix.basename(guard)}`;
  const thenUnload = '"$@"; launchctl bootout "gui/$(id -u)/$0"';
  const keys = {
    Label: label,
    ProgramArguments: ["/bin/sh", "-c", thenUnload, label, ...command("")],
    EnvironmentVariables: { HOME: home },
  };
  // Several launchers may get here at once, so each writes a plist of its own, and only the start has to succeed.
  return sh`
    {
      [ "$(launchctl managername)" = Aqua ] &&
        printf %s ${renderTemplate("launchd.plist", { keys })} >${folder}/job.$$.plist &&
        { launchctl bootstrap "$(launchd_domain gui)" ${folder}/job.$$.plist || true; } &&
        launchctl kickstart "$(launchd_domain gui)"/${label}
    } 2>/dev/null || ${command(detached)}`.trim();
}

function rootGuardOf({ user }: Machine): Record<"label" | "plist" | "folder" | "changing", string> {
  const label = `ai.hermes.fleet-guard.${user}`;
  const [plist, folder] = [`/Library/LaunchDaemons/${label}.plist`, `/var/db/hermes-fleet/guard.${user}`];
  // A boot empties /var/run, so this never names a process of an earlier boot.
  return { label, plist, folder, changing: `/var/run/${label}.pid` };
}

/**
 * Starts each script with which root changes something. Such a script may outlive its controller. It notes its pid
 * before it looks, so root's guard either waits for it or has left it nothing to do.
 */
export const whileArmed = (machine: Machine): string => sh`
  echo $$ >${rootGuardOf(machine).changing}
  [ -f "$fleet/transaction/armed" ] || fail "the host has already undone this change"`;

/** It removes its plist last of all. */
const untilEnded = (machine: Machine): string => sh`while [ -f ${rootGuardOf(machine).plist} ]; do sleep 0.2; done`;

const awaitRootGuard: Step = {
  doing: "waiting for root's guard",
  run: async (host) => void (await host.run(awaitRootGuard.doing, untilEnded(host.machine), switchLimit)),
};

/** Plans a change that root makes after the swap. Root's guard runs `undo` unless the change is confirmed. */
export function planAsRoot({ steps }: PlanPart, name: string, change: Step, undo: string[]): void {
  steps.afterSwap.push({
    doing: change.doing,
    async run(host) {
      await armRootGuard(host, name, undo);
      await change.run(host);
    },
  });
  for (const phase of [steps.undo, steps.afterConfirm]) phase.push(awaitRootGuard);
}

async function armRootGuard(host: Host, name: string, undo: string[]): Promise<void> {
  const doing = "arming root's guard";
  const guard = rootGuardOf(host.machine);
  const { label, plist, folder } = guard;
  const token = (await host.run(doing, sh`cat ${host.layout.transaction}/armed`)).trim();
  const whole = (...lines: string[]): string =>
    [prelude(host.machine), hostScript("host/launchd"), ...lines].join("\n");
  const keys = { Label: label, ProgramArguments: ["/bin/sh", `${folder}/watch`], RunAtLoad: true };
  const script = [
    hostScript("host/launchd"),
    sh`if [ "$(cat ${folder}/token 2>/dev/null)" != ${token} ]; then`,
    // An earlier change's guard may still be at work.
    `${sh`! is_loaded system ${label}`} || ${untilEnded(host.machine)}`,
    sh`unload_job system ${label} && rm -rf ${folder} && mkdir -p ${folder}`,
    writeBytes(`${folder}/watch`, whole(hostScript("host/root-guard", { token, ...guard }))),
    writeBytes(`${plist}.new`, renderTemplate("launchd.plist", { keys })),
    sh`chmod 644 ${plist}.new && chown root:wheel ${plist}.new && flush && move_over ${plist}.new ${plist}`,
    sh`(load_job system ${label} ${plist} && launchctl kickstart system/${label}) || { rm -f ${plist}; exit 1; }`,
    sh`printf %s ${token} >${folder}/token`,
    "fi",
    replaceFile(`${folder}/${name}.undo`, whole("set -e", ...undo)),
  ];
  await host.runAsRoot(doing, script.join("\n"), switchLimit);
}
