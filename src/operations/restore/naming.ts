import { FleetError } from "../../errors.js";

class HostError extends FleetError {}

/** Puts a host's name in front of whatever goes wrong there. Within work on another host, the inner name wins. */
export async function naming<Result>(host: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof HostError || !(error instanceof FleetError)) throw error;
    throw new HostError(`${host}: ${error.problem}`, error.next);
  }
}
