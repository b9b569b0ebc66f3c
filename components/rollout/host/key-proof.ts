import { posix } from "node:path";
import { gatewaysOf } from "../../../src/converge/gateway/declared.js";
import type { Kind, Step } from "../../../src/converge/index.js";
import { FleetError, UnreachableError } from "../../../src/errors.js";
import { testPrompt } from "./prompt.js";

export interface KeyProof {
  /** The keys that a turn proves, by profile's folder. */
  keys: Record<string, string[]>;
  environment?: Record<string, string>;
}

const text = "Reply with the one word: ready";

declare module "../../../src/converge/declaration.js" {
  interface Items {
    keyProof?: KeyProof;
  }
}

/** A gateway with a dead model key still serves, so a changed key counts only once a turn has been answered. */
export const keyProof: Kind<KeyProof> = {
  section: "keyProof",
  plan(declared, _applied, { plan, earlier }) {
    const rotations = earlier.changes.filter(({ isRotation }) => isRotation);
    for (const [folder, keys] of Object.entries(declared?.keys ?? {})) {
      const changed = keys.filter((key) =>
        rotations.some(({ key: rotated, at = [] }) => rotated === key && posix.dirname(at[1] ?? "") === folder),
      );
      if (changed.length === 0) continue;
      plan.notes.push(`the new ${changed.join(", ")} in ${folder} counts only after a real turn`);
      plan.steps.verify.push(prove(changed.join(", "), folder, declared?.environment));
    }
    return undefined;
  },
};

function prove(keys: string, home: string, environment?: Record<string, string>): Step {
  return {
    doing: `proving the new ${keys} with a turn`,
    async run(host) {
      const hasApi = gatewaysOf(host.target).some(
        ({ role }) => role.home === home && role.channels.includes("api_server"),
      );
      try {
        await testPrompt({ text, environment }, { home, hasApi, needsOwnModel: true }).run(host);
      } catch (error) {
        if (!(error instanceof FleetError) || error instanceof UnreachableError) throw error;
        throw new FleetError(
          `the new ${keys} did not pass. ${error.problem}`,
          "correct it at its source. To apply it unproved, set rollout.proveKeys to false.",
        );
      }
    },
  };
}
