// Which value of each secret a host has, compared with the secret's source.
import { posix } from "node:path";
import { sourcesIn, type Change, type Controller, type Target } from "../../converge/index.js";
import type { Inspection } from "../../converge/inspect.js";
import { messageOf } from "../../errors.js";
import { isSecretRef } from "../../secrets/reference.js";
import { heldText, statusOfError } from "../host-status.js";
import { examine } from "../preview.js";
import { usesIn, type Use } from "./uses.js";

export interface SecretStatus extends Use {
  host: string;
  /** `unknown` could not be compared. `not kept` is used in an install, and written nowhere. */
  state: "current" | "old" | "edited" | "missing" | "unknown" | "not kept";
}

export interface HostSecrets {
  host: string;
  status: "read" | "away" | "unreachable" | "unchecked";
  statuses: SecretStatus[];
  notes: string[];
}

const undeclared = "no longer declared";

/** Compares a host's secrets with their sources. It takes no lock, writes nothing and never throws. */
export async function secretsOf(target: Target, controller: Controller): Promise<HostSecrets> {
  const host = target.name;
  const judged = (judge: (use: Use) => SecretStatus["state"]): SecretStatus[] =>
    usesIn(target).map((use) => ({
      ...use,
      host,
      state: /^(hermes\.installEnv|installers\.)/.test(use.item) ? "not kept" : judge(use),
    }));
  try {
    const [found] = await examine(target, controller);
    const statuses = [...judged((use) => stateOf(use, target, found)), ...leftovers(target, found)];
    const unread = sourcesIn(target).flatMap((source) => {
      const secret = found.secrets.of(source);
      return "missing" in secret ? [`not compared: ${secret.missing}`] : [];
    });
    const notes = [
      ...found.plan.refusals.map(messageOf),
      ...new Set(unread),
      ...(found.held ? [heldText(found.held)] : []),
    ];
    return { host, status: "read", statuses, notes };
  } catch (error) {
    const { status, problem } = statusOfError(target, error, "unchecked");
    return { host, status, statuses: judged(() => "unknown"), notes: problem ? [problem] : [] };
  }
}

function stateOf({ item, key }: Use, target: Target, { plan, secrets }: Inspection): SecretStatus["state"] {
  const file = target.suppliedFiles?.[item];
  if (file) {
    const change = plan.changes.find((one) => one.item === item && !one.key);
    if (change) return stateAfter(change);
    return sourcesIn(file).some((source) => "missing" in secrets.of(source)) ? "unknown" : "current";
  }
  const isSigning = item === "signing";
  const wanted = isSigning ? target.signing?.[key as "key" | "certificate"] : target.keys?.[item]?.[key];
  const change = plan.changes.find(({ kind, at }) => (isSigning ? kind === item : at?.[1] === item && at[2] === key));
  if (change) return stateAfter(change);
  if (!isSecretRef(wanted) || "missing" in secrets.of(wanted.secret)) return "unknown";
  // A plan that refuses a file or a value has not compared it, and so reports no change.
  const isUnread = plan.brokenFiles.some((path) => posix.basename(path) === posix.basename(item));
  const isRefused = plan.refusals.some(({ problem }) => isSigning || problem.startsWith(`${key} `));
  return isUnread || isRefused ? "unknown" : "current";
}

function stateAfter({ action, cause }: Change): SecretStatus["state"] {
  return action === "add" ? "missing" : cause === "edited" ? "edited" : "old";
}

/** Secrets that the inventory has dropped, and that are still on the host. */
function leftovers({ name }: Target, { plan }: Inspection): SecretStatus[] {
  return plan.changes.flatMap(({ action, isSecret, item, key = "content" }) =>
    isSecret && action === "remove" ? [{ source: undeclared, item, key, host: name, state: "old" as const }] : [],
  );
}
