import type { Finding, StatusCheck, Target } from "../../../src/converge/index.js";
import { gatewaysOf } from "../../../src/converge/gateway/declared.js";
import type { GatewayRef } from "../../../src/converge/gateway/health.js";
import { profileOf } from "../../../src/hermes/profile-folders.js";
import { connectionOf, connectionProbes } from "./connection.js";
import { pingProblem } from "./server.js";

const levels = { registered: "ok", unknown: "unknown", connected: "failing", disconnected: "failing" } as const;

const gatewaysWithChorus = (target: Target): GatewayRef[] =>
  gatewaysOf(target).filter(({ role }) => target.chorus?.[role.home]);

export const chorusStatus: StatusCheck = {
  probes: (target) => gatewaysWithChorus(target).flatMap((gateway) => connectionProbes(gateway, target.machine)),

  findings: (target, observed, redactor) =>
    gatewaysWithChorus(target).flatMap((gateway): Finding[] => {
      const { home } = gateway.role;
      const profile = profileOf(home);
      const { state, text } = connectionOf(gateway, observed, target.machine);
      // An open event stream survives a revoked key, but the agent's tools stop working, so the key is checked too.
      const refused = pingProblem(target.chorus!, home, observed);
      return [
        { topic: "chorus", profile, level: levels[state], text: redactor.text(`profile ${profile} is ${text}`) },
        ...(refused ? [{ topic: "chorus", profile, level: "failing", text: refused.problem } as const] : []),
      ];
    }),
};
