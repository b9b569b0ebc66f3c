// A checkout that lacks the commit last applied to a host would undo that commit there.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { cached } from "../../cache.js";
import { layoutOf, type Host, type Observed, type Probe, type Target } from "../../converge/index.js";
import type { Manifests } from "../../converge/manifest.js";
import { FleetError } from "../../errors.js";
import { fleetIdOf } from "../../fleet-id.js";
import { sh } from "../../shell.js";
import { readHistory } from "../history.js";

/** A run that changed only our records has an empty list of changes. */
const readLastApply = ({ machine, scope }: Target): string => sh`
  for file in ${layoutOf(machine).earlierReceipts} ${layoutOf(machine).receipts}; do read_small "$file"; done |
    grep -aF ${`"scope":${JSON.stringify(scope)}`} | grep -aF '"outcome":"confirmed"' |
    grep -aE '"action":"(apply|install|uninstall)"' | grep -avF '"changes":[]' | tail -n 1`;

export const lastApplyProbe = (target: Target): Probe => ({ script: readLastApply(target) });

export async function staleRefusal(
  host: Host,
  { observed, manifests: { own } }: { observed: Observed; manifests: Manifests },
): Promise<FleetError | undefined> {
  const { root, overrides } = host.controller;
  const [last] = readHistory(observed.output(readLastApply(host.target))).runs;
  const commit = /^[0-9a-f]{40,64}/.exec(last?.commit ?? "")?.[0];
  if (!own || !last || !commit || overrides?.includes("stale")) return undefined;
  const fleet = await fleetIdOf(root);
  if (fleet && own.owner.fleet && fleet !== own.owner.fleet) return undefined;
  if (!(await cached(verdicts, `${root} ${commit}`, () => isBehind(root, commit, last.committedAt)))) return undefined;
  return new FleetError(
    host.redactor.text(
      `this checkout lacks commit ${commit.slice(0, 12)}, which ${last.by} applied here at ${last.at}.`,
    ),
    "pull it. To apply this checkout all the same, add --allow-stale.",
  );
}

const verdicts = new Map<string, Promise<boolean>>();

/** `committedAt` serves a shallow clone, which cannot tell a commit that it lacks from an older one. */
export async function isBehind(root: string, commit: string, committedAt?: string): Promise<boolean> {
  const git = (...args: string[]): Promise<string | undefined> =>
    promisify(execFile)("git", args, { cwd: root }).then(
      ({ stdout }) => stdout.trim(),
      () => undefined,
    );
  const isAncestor = async (older: string, newer: string): Promise<boolean> =>
    (await git("merge-base", "--is-ancestor", older, newer)) !== undefined;
  const ownTime = await git("show", "--no-patch", "--no-show-signature", "--format=%cI", "HEAD");
  if (ownTime === undefined || (await isAncestor(commit, "HEAD"))) return false;
  if (await isAncestor("HEAD", commit)) return true;
  if ((await git("rev-parse", "--is-shallow-repository")) === "true") {
    return Date.parse(ownTime) < Date.parse(committedAt ?? "");
  }
  // A commit that this clone has, and that is on no branch, was amended or rebased here.
  return (await git("for-each-ref", "--count=1", "--contains", commit)) !== "";
}
