import { gatewaysOf } from "../../../src/converge/gateway/declared.js";
import type { Kind, Step } from "../../../src/converge/index.js";
import { testPrompt, type Prompt } from "./prompt.js";
import { soak } from "./soak.js";

/** What a host must show, beyond serving, before a change to it is confirmed. */
interface Trial {
  soakSeconds: number;
  prompt?: Prompt;
}

declare module "../../../src/converge/declaration.js" {
  interface Items {
    trial?: Trial;
  }
}

/** It owns nothing on the host. It is planned last, so that it follows every other confirmation. */
export const trial: Kind<Trial> = {
  section: "trial",
  plan(declared, _applied, { plan, earlier, overrides }) {
    if (!declared || earlier.changes.length === 0 || overrides?.includes("canaries")) return undefined;
    if (declared.prompt) plan.steps.verify.push(askEachGateway(declared.prompt));
    if (declared.soakSeconds > 0) plan.steps.verify.push(soak(declared.soakSeconds));
    return undefined;
  },
};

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
