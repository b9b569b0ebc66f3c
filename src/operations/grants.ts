import type { Grants } from "../../components/tcc/host/clients.js";
import { grantProbes, readGrants, type Grant } from "../../components/tcc/host/grants.js";
import type { Target } from "../converge/declaration.js";
import { Host, type Controller } from "../converge/host.js";
import { observeIdentified } from "../converge/identity.js";
import { statusOfError } from "./host-status.js";

/** A Mac's grants, in one round trip. It takes no lock and writes nothing. */
export async function grantsOn(host: Host, grants?: Grants): Promise<Grant[]> {
  const observed = await observeIdentified(host, [...grantProbes(host.target, grants)]);
  return readGrants(host.target, observed, grants);
}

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
  let host: Host | undefined;
  try {
    return { host: target.name, ...(await work((host = await Host.connect(target, controller)))) };
  } catch (error) {
    const { status, problem = "it did not answer" } = statusOfError(target, error, "failed", host !== undefined);
    return { host: target.name, status, problem };
  }
}
