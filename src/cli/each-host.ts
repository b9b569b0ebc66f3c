import pLimit from "p-limit";
import { targetsOf } from "../../components/declare.js";
import { routeTo, type Controller, type Target } from "../converge/index.js";
import { ownerCheck } from "../operations/ownership/check-owner.js";
import { endpointOf } from "../ssh/connect.js";
import { ConnectionPool } from "../ssh/pool.js";
import type { Options } from "./run.js";
import type { Selection } from "./selection.js";

/** Works on the chosen hosts directly, with no engine and no state, a limited number at a time. */
export function eachHost<Result>(
  selection: Selection,
  { parallel }: Pick<Options, "parallel">,
  work: (target: Target, controller: Controller) => Promise<Result>,
): Promise<Result[]> {
  const { root } = selection.inventory;
  const targets = targetsOf(selection);
  // Routes that are resolved together share one process. A route that does not resolve fails again when it is used.
  void Promise.allSettled(targets.map((target) => endpointOf(routeTo(target, root))));
  const checkOwner = ownerCheck({ isReadOnly: true });
  return pLimit(parallel).map(targets, (target) =>
    ConnectionPool.use(async (connect) => work(target, { root, connect, checkOwner })),
  );
}
