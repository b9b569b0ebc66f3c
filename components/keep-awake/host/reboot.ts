import { onMac, type Finding, type StatusCheck, type Target } from "../../../src/converge/index.js";
import { parseSettings, showSettings } from "./pmset-settings.js";

const showFileVault = "fdesetup isactive";
const showOnDemand = `launchctl print "$(launchd_domain gui)" | grep '^.on-demand count = [1-9]'`;
const showAutoLogin = "defaults read /Library/Preferences/com.apple.loginwindow autoLoginUser";

export interface BootFacts {
  /** Undefined when it could not be read. */
  fileVault?: boolean;
  autoLoginUser: string;
  /** Undefined when it could not be read; `absent` on a model that has no such setting. */
  autorestart?: number | "absent";
}

const applies = ({ machine, services = {} }: Target): boolean => onMac(machine) && Object.keys(services).length > 0;

/** Whether a Mac starts its jobs again with nobody there, as after a power cut. */
export const rebootCheck: StatusCheck = {
  probes: (target) =>
    applies(target) ? [showFileVault, showAutoLogin, showSettings, showOnDemand].map((script) => ({ script })) : [],

  findings(target, observed) {
    if (!applies(target)) return [];
    const settings = observed.succeeded(showSettings) ? parseSettings(observed.output(showSettings)) : undefined;
    const facts: BootFacts = {
      fileVault: { true: true, false: false }[observed.output(showFileVault).trim()],
      autoLoginUser: observed.output(showAutoLogin).trim(),
      autorestart: settings && (settings.autorestartatconnect || (settings.autorestart ?? "absent")),
    };
    const needsLogin = Object.values(target.services!).some(({ manager }) => manager === "gui");
    const reboot = judgeReboot(facts, needsLogin ? target.machine.user : undefined);
    return needsLogin && observed.succeeded(showOnDemand) ? [reboot, onDemandOnly] : [reboot];
  },
};

const onDemandOnly: Finding = {
  topic: "launchd",
  level: "warning",
  text: "launchd is in on-demand-only mode, so it would not restart a job that is killed, and may miss timers; log out and in again",
};

/** `desktopUser` must be logged in for the jobs to run. The system domain needs nobody. */
export function judgeReboot({ fileVault, autoLoginUser, autorestart }: BootFacts, desktopUser?: string): Finding {
  const obstacles = [
    autorestart === 0 && "autorestart is off (set pmset.autorestart to 1)",
    autorestart === "absent" && "this model has no autorestart, so it stays off once its power has run out",
    fileVault && "FileVault waits for a password",
    desktopUser !== undefined &&
      autoLoginUser !== desktopUser &&
      `there is no automatic login for ${desktopUser} (turn it on, or set domain to system)`,
  ].filter(Boolean);
  const topic = "reboot";
  if (obstacles.length > 0) {
    return { topic, level: "warning", text: `will not come back by itself after a power cut: ${obstacles.join("; ")}` };
  }
  if (fileVault === undefined || autorestart === undefined) {
    const unread = fileVault === undefined ? "FileVault's state" : "autorestart";
    return { topic, level: "unknown", text: `may not come back after a power cut: ${unread} could not be read` };
  }
  return { topic, level: "ok", text: "comes back by itself after a power cut" };
}
