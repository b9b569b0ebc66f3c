import type { Change, Finding, StatusCheck } from "../../../src/converge/index.js";
import { defaultProfile } from "../../../src/hermes/profile-folders.js";
import { loaderFolder, type Enrolment } from "./enrolment.js";
import { pluginItem } from "./packages.js";
import { judge, tokenOnHost, type AgentStatuses } from "./token.js";

const levels = { works: "ok", expiring: "warning", dead: "failing", suspended: "failing" } as const;

/** Whether each governed profile is gated as declared, and with a token that works. */
export const preloopCheck: StatusCheck = {
  probes: () => [],

  findings({ preloop = {} }, observed, _redactor, inspection) {
    const statuses = inspection?.answers.get("preloop") as AgentStatuses | undefined;
    const served = Object.entries(preloop).filter(([, { loader }]) => loader);
    return served.map(([profile, enrolment]): Finding => {
      const say = (level: Finding["level"], text: string): Finding => ({
        topic: "preloop",
        level,
        text: `Preloop: ${text}`,
        ...(profile !== defaultProfile && { profile }),
      });
      if (inspection?.plan.changes.some((change) => touchesGate(change, profile, enrolment))) {
        return say("failing", "the plugin or its settings are not as declared, so tools may be ungated or blocked");
      }
      const agentStatus = statuses?.get(profile);
      if (!agentStatus)
        return say("unknown", "the plugin is in place, but the server could not be asked; drift says why");
      const { level, text } = judge(tokenOnHost(enrolment, observed), agentStatus.agent);
      return say(levels[level], level === "works" ? `the plugin is in place, and ${text}` : text);
    });
  },
};

function touchesGate(change: Change, profile: string, { folder }: Enrolment): boolean {
  const { kind, item, key = "" } = change;
  if (item.startsWith(`${loaderFolder(folder)}/`)) return true;
  if ((change.profile ?? defaultProfile) !== profile) return false;
  return kind === "keys" ? /preloop|^HERMES_SAFE_MODE$/i.test(key) : item === pluginItem;
}
