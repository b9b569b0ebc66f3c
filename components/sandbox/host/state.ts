// Whether each agent is really confined, judged from its running processes.
import { layoutOf, shortNameOf } from "../../../src/converge/index.js";
import type { Machine, Observed, Probe, Target } from "../../../src/converge/index.js";
import { managerOf } from "../../../src/converge/managers/index.js";
import { onMac } from "../../../src/converge/declaration.js";
import { sh } from "../../../src/shell.js";
import { declaredAgents } from "../../agents/declared.js";
import { refsOf } from "../../service/host/services.js";
import { sandboxNameOf } from "../confinement.js";
import { launcherOf } from "../mechanism.js";
import { readSeatbeltRecords } from "./seatbelt-records.js";

/** What was seen of one running service. Its texts come from the host, and are not redacted. */
export interface Verdict {
  state: "confined" | "container" | "lapsed" | "unconfined";
  /** Why it is unconfined, with the remedy if the host is the cause. */
  reason?: string;
  /** The launcher found that the host cannot enforce a sandbox. */
  isBeyondHost?: boolean;
  /** Paths that were replaced from outside since it started, which took their protection away. */
  open: string[];
  /** The kernel cannot stop it from signalling the account's other processes. */
  canSignal?: boolean;
}

/**
 * Each launcher leaves a record of the paths that it proved. This tries them again through the process's own view of
 * the file system, with nothing but what is built into sh.
 */
const readNamespaceRecords = (machine: Machine): string => sh`
  [ ! -x ${layoutOf(machine).current}/container ] || echo container
  for record in "$XDG_RUNTIME_DIR"/hermes-fleet/*; do
    [ ! -f "$record" ] || {
      read -r pid verdict
      printf 'sandbox %s %s %s\\n' "\${record##*/}" "$pid" "$verdict"
      while IFS= read -r rule; do
        path=\${rule#* }
        case $rule in
          read*) [ -w "/proc/$pid/root$path" ] ;;
          *) [ "/proc/$pid/root$path" -ef "$path" ] ;;
        esac && printf 'open %s %s\\n' "\${record##*/}" "$path"
      done
    } <"$record"
  done`;

const readRecords = (machine: Machine): string =>
  (onMac(machine) ? readSeatbeltRecords : readNamespaceRecords)(machine);

export const recordProbes = (machine: Machine): Probe[] => [{ script: readRecords(machine) }];

/** Undefined while the service is still entering its sandbox. */
export function verdictOf(service: string, pid: number, observed: Observed, machine: Machine): Verdict | undefined {
  const lines = observed.output(readRecords(machine)).split("\n");
  const after = (start: string): string[] =>
    lines.flatMap((line) => (line.startsWith(start) ? line.slice(start.length) : []));
  if (lines[0] === "container") return { state: "container", open: [] };
  if (lines.includes(`starting ${shortNameOf(service)} ${pid}`)) return undefined;
  const [said] = after(`sandbox ${shortNameOf(service)} ${pid} `);
  if (said === undefined) return { state: "unconfined", reason: "it was not started in its sandbox", open: [] };
  if (!said.startsWith("confined")) return { state: "unconfined", reason: said, isBeyondHost: true, open: [] };
  const open = after(`open ${shortNameOf(service)} `);
  return { state: open.length > 0 ? "lapsed" : "confined", open, canSignal: said !== "confined" };
}

/** The running services of one sandbox, with what was seen of each. `refs` are those that the manager was asked about. */
export function verdictsIn(
  name: string,
  { services = {}, machine }: Pick<Target, "services" | "machine">,
  observed: Observed,
  refs = refsOf(services),
): (Verdict & { service: string })[] {
  const inside = Object.keys(services).filter((one) => services[one]!.watches?.includes(launcherOf(name, machine)));
  if (inside.length === 0) return [];
  const statuses = managerOf(machine).read(refs, observed, machine);
  return inside.flatMap((service) => {
    const { state, pid } = statuses.get(service)!;
    const verdict = state === "running" && pid ? verdictOf(service, pid, observed, machine) : undefined;
    return verdict ? { ...verdict, service } : [];
  });
}

export interface AgentConfinement {
  profile: string;
  /** What the inventory gives it. */
  level: "guarded" | "strict" | "off";
  /** `unknown` means that none of its services runs. `container` is a Hermes in Docker, which sees only its home. */
  state: Verdict["state"] | "unknown";
  /** Why it is not `confined`. Not redacted. */
  reason?: string;
  /** Ways out that this sandbox leaves open on this host. */
  caveats: string[];
}

/** They ask nothing that an inspection does not, so they cost no round trip beside one. */
export function confinementProbes({ sandboxes, services, machine }: Target): Probe[] {
  const refs = refsOf(services);
  return sandboxes && refs.length > 0 ? [...recordProbes(machine), ...managerOf(machine).probes(refs, machine)] : [];
}

const worstFirst: Verdict["state"][] = ["unconfined", "lapsed", "container", "confined"];

/** One entry for each declared agent, and one named `seat.NAME` for each Cotal seat that has no profile. */
export function confinementOfAgents(target: Target, observed: Observed): AgentConfinement[] {
  const { sandboxes = {} } = target;
  const names = Object.keys(sandboxes);
  const seats = names.filter((name) => sandboxes[name]!.profiles.length === 0);
  return [...declaredAgents(target).map(({ profile }) => profile), ...seats].map((profile): AgentConfinement => {
    const sandbox = sandboxes[sandboxNameOf(sandboxes, profile) ?? ""];
    if (!sandbox) {
      const isParked = target.profiles?.states[profile] === "parked";
      if (isParked)
        return {
          profile,
          level: sandboxes.default?.level ?? "off",
          state: "unknown",
          reason: "it is parked",
          caveats: [],
        };
      return { profile, level: "off", state: "unconfined", reason: "its sandbox is off", caveats: [] };
    }
    const own = names.filter((name) => name === profile || sandboxes[name]!.profiles.includes(profile));
    const verdicts = own.flatMap((name) => verdictsIn(name, target, observed));
    const [worst] = verdicts.sort((a, b) => worstFirst.indexOf(a.state) - worstFirst.indexOf(b.state));
    const caveats = [
      ...(sandbox.usesDocker ? ["it is given Docker's socket, through which it can reach the whole machine"] : []),
      ...(onMac(target.machine)
        ? ["it shares /tmp with the account, and its own copy of launchctl could stop the account's jobs"]
        : []),
      ...(worst?.canSignal
        ? ["it can signal the account's other processes, which only Linux 6.12 and later prevent"]
        : []),
    ];
    const lapse =
      worst?.state === "lapsed" ? `it can reach ${worst.open.join(", ")} again, until the next apply` : undefined;
    const reason = worst ? (worst.reason ?? lapse) : "none of its services is running";
    return { profile, level: sandbox.level, state: worst?.state ?? "unknown", ...(reason && { reason }), caveats };
  });
}
