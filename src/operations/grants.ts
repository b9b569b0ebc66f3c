import type { Grants } from "../../components/tcc/host/clients.js";
import { grantProbes, readGrants, type Grant } from "../../components/tcc/host/grants.js";
import type { Target } from "../converge/declaration.js";
import { Host, type Controller } from "../converge/host.js";
import { observeIdentified } from "../converge/identity.js";
import { messageOf, UnreachableError } from "../errors.js";
import { isAway } from "./host-status.js";

/** A Mac's grants, in one round trip. It takes no lock and writes nothing. */
export async function survey(host: Host, grants?: Grants): Promise<Grant[]> {
  const observed = await observeIdentified(host, [...grantProbes(host.target, grants)]);
  return readGrants(host.target, observed, grants);
}

export const hasFailed = ({ status }: { status: string }): boolean => status === "failed" || status === "unreachable";

export interface Trouble {
  host: string;
  status: "away" | "unreachable" | "failed";
  problem: string;
}

/** One Mac's trouble is a result like any other. */
export async function visit<Result>(
  target: Target,
  controller: Controller,
  work: (host: Host) => Promise<Result>,
): Promise<(Result & { host: string }) | Trouble> {
  try {
    return { host: target.name, ...(await work(await Host.connect(target, controller))) };
  } catch (error) {
    if (isAway(target, error)) return { host: target.name, status: "away", problem: "it did not answer" };
    const status = error instanceof UnreachableError ? "unreachable" : "failed";
    return { host: target.name, status, problem: messageOf(error) };
  }
}
