import * as z from "zod";
import { gatewaysOf } from "../../../src/converge/gateway/declared.js";
import type { Kind } from "../../../src/converge/kind.js";
import type { Step } from "../../../src/converge/plan.js";
import { testPrompt, type Prompt } from "./prompt.js";
import { soak } from "./soak.js";

/** What a host must show, beyond serving, before a change to it is confirmed. */
interface Trial {
  soakSeconds: number;
  prompt?: Prompt;
}

export interface RolloutItems {
  trial?: Trial;
}

/** It owns nothing on the host. It is planned last, so that it follows every other confirmation. */
const trial: Kind<Trial, undefined> = {
  applied: z.undefined(),
  probes: () => [],
  plan(declared, _applied, { plan }) {
    if (!declared || plan.changes.length === 0) return undefined;
    if (declared.prompt) plan.confirm.push(askEachGateway(declared.prompt));
    if (declared.soakSeconds > 0) plan.confirm.push(soak(declared.soakSeconds));
    return undefined;
  },
};

export const rolloutKinds = { trial };

function askEachGateway(prompt: Prompt): Step {
  return {
    doing: "asking the test prompt",
    async run(host) {
      for (const { role } of gatewaysOf(host.target)) {
        await testPrompt(prompt, { home: role.home, hasApi: role.channels.includes("api_server") }).run(host);
      }
    },
  };
}
