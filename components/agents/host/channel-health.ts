import { channelIn, type Report } from "../../../src/converge/gateway/health.js";
import type { ServiceStatus } from "../../../src/converge/managers/manager.js";
import type { AgentStatus, Concern } from "../agent-status.js";

export interface Sharer {
  profile: string;
  /** The channels that its own settings start. */
  channels: string[];
}

export interface ChannelEvidence {
  /** The entries that the gateway's report must have. From 0.21, a shared profile's are `PROFILE:CHANNEL`. */
  expected: string[];
  /** The gateway's own profile, then the others that it serves. */
  sharers: Sharer[];
  /** Absent while the gateway is not up. */
  report?: Report;
  status: ServiceStatus;
}

export function judgeChannels(profile: string, evidence: ChannelEvidence): [AgentStatus["channels"], Concern[]] {
  const { expected, report, status } = evidence;
  const concerns: Concern[] = [];
  const say = (level: Concern["level"], text: string): unknown => concerns.push({ topic: "channel", level, text });
  const channels = expected.flatMap((entry) => {
    const [name, users] = [entry.split(":").at(-1)!, usersOf(entry, evidence)];
    if (!users.includes(profile)) return [];
    if (!report) return [{ name, state: "down" }];
    const { state, problem } = channelIn(report, entry, status);
    if (users.length > 1) {
      const finding = problem ? `at least one is down (${problem})` : "whether each is connected is unknown";
      say("unknown", `this release keeps one state for the ${name} bots of ${users.join(" and ")}, so ${finding}`);
      return [{ name, state: "unknown" }];
    }
    if (problem) say("failing", problem.replace(`${profile}:`, ""));
    if (state === "unknown")
      say("unknown", `this release does not report whether a shared profile's ${name} is connected`);
    return [{ name, state }];
  });
  const isSkipped = profile !== evidence.sharers[0]?.profile && report?.served_profiles?.includes(profile) === false;
  if (isSkipped) say("failing", "its gateway does not serve it");
  return [channels, concerns];
}

function usersOf(entry: string, { expected, sharers }: ChannelEvidence): string[] {
  if (entry.includes(":")) return [entry.split(":")[0]!];
  const users = sharers.filter(
    ({ profile, channels }) => channels.includes(entry) && !expected.includes(`${profile}:${entry}`),
  );
  return (users.length > 0 ? users : sharers.slice(0, 1)).map(({ profile }) => profile);
}
