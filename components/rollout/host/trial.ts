import type { Kind } from "../../../src/converge/index.js";
import { soak } from "./soak.js";

/** What a canary must show, beyond serving, before a change to it is confirmed. */
interface Trial {
  soakSeconds: number;
  /** The `proof` kind asks it. */
  prompt?: { text: string };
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
    if (declared.soakSeconds > 0) plan.steps.verify.push(soak(declared.soakSeconds));
    return undefined;
  },
};
