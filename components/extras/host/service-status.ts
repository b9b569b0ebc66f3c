import { shortNameOf, type Finding, type ServiceItem, type StatusCheck } from "../../../src/converge/index.js";
import { isHostStopped } from "../../../src/converge/hold.js";
import { managerOf } from "../../../src/converge/managers/index.js";
import type { ServiceStatus } from "../../../src/converge/managers/manager.js";
import { refsOf } from "../../service/host/services.js";

/** The names of the services that hermes-fleet itself may put on a host. */
export const reservedServiceName =
  /^(?:(?:backup|guard|jobs|keep-awake)$|(?:gateway|local-model|cotal|preloop|chorus)(?:-|$))/;

const shortName = (name: string): string => shortNameOf(name).replace(/\.timer$/, "");

/** One line for each of the operator's own services and timers. */
export const serviceCheck: StatusCheck = {
  probes: () => [],

  findings(target, observed) {
    const { machine, services = {} } = target;
    // The plan probed all the services together, so reading the same list needs no further round trip.
    const refs = refsOf(services);
    const own = refs.filter(({ name }) => !reservedServiceName.test(shortName(name)) && !name.endsWith(".timer"));
    if (own.length === 0) return [];
    const statuses = managerOf(machine).read(refs, observed, machine);
    const isStopped = isHostStopped(machine, observed);
    return own.map(({ name }) => {
      const timer = name.endsWith(".service") ? statuses.get(name.replace(/service$/, "timer")) : undefined;
      const [level, verdict] = judge(services[name]!, statuses.get(name)!, timer);
      return { topic: "services", level: isStopped ? "ok" : level, text: `${shortName(name)} ${verdict}` };
    });
  },
};

function judge(item: ServiceItem, found: ServiceStatus, timer?: ServiceStatus): [Finding["level"], string] {
  const { state, lastExit } = found;
  if (state === "unloaded") return ["failing", "is not loaded"];
  if (item.state === "waiting") {
    if (timer && timer.state !== "running") return ["failing", "is not scheduled, because its timer is off"];
    return lastExit ? ["failing", `is scheduled, but its last run exited ${lastExit}`] : ["ok", "is scheduled"];
  }
  if (state === "running" && found.lastRunFailed)
    return ["failing", `is scheduled, but its last run exited ${lastExit}`];
  if (state === "running") return ["ok", "is running"];
  const exit = lastExit ? `; it last exited ${lastExit}` : "";
  return ["failing", `${state === "restarting" ? "keeps being restarted" : "is not running"}${exit}`];
}
