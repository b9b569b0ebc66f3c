import type { Finding, StatusCheck, Target } from "../../../src/converge/index.js";
import { jobOf, labelOf } from "../../../src/converge/managers/launchd/job.js";
import { sh } from "../../../src/shell.js";

export const keepAwakeName = "keep-awake";

const label = labelOf(keepAwakeName);

/** Prints one line for each sleep inhibitor of our own job. Another program's caffeinate does not count. */
function listInhibitors({ machine, services = {} }: Target): string | undefined {
  if (services[`hermes-fleet-${keepAwakeName}.service`]) {
    return sh`holds=$(systemd-inhibit --list --no-legend) &&
      echo "$holds" | awk -v uid="$(id -u)" '$1 == "hermes-fleet" && $2 == uid { print $6 }'`;
  }
  if (!services[label]) return undefined;
  return sh`launcher=$(launcher_pid ${jobOf(label, machine).launcher})
    holds=$(pmset -g assertions) &&
    for pid in $(echo "$holds" | sed -n 's/^ *pid \\([0-9]*\\)(caffeinate).*PreventUserIdleSystemSleep.*/\\1/p'); do
      parent=$(parent_of "$pid")
      case \${launcher:-none} in "$parent" | "$(parent_of "$parent")") echo sleep ;; esac
    done`;
}

/** Whether the operating system reports that sleep is prevented now. */
export const awakeCheck: StatusCheck = {
  probes: (target) => [listInhibitors(target) ?? []].flat().map((script) => ({ script })),

  findings(target, observed) {
    const script = listInhibitors(target);
    if (!script) return [];
    const say = (level: Finding["level"], text: string): Finding[] => [{ topic: "sleep", level, text }];
    if (!observed.succeeded(script)) return say("unknown", "the programs that prevent sleep could not be listed");
    const holds = observed.output(script);
    if (holds.includes("sleep")) return say("ok", "kept awake");
    if (holds.includes("idle")) {
      const remedy = `to stop that too, let ${target.machine.user} use org.freedesktop.login1.inhibit-block-sleep in polkit`;
      return say("warning", `kept awake when idle, but a desktop may still suspend it; ${remedy}`);
    }
    const always = Object.values(target.files ?? {}).some(
      ({ template, values }) => template === "keep-awake.sh" && values.when === "always",
    );
    return always
      ? say("failing", "nothing keeps it awake, though keepAwake is always")
      : say("ok", "may sleep at present");
  },
};
