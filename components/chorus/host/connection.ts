// How far a gateway has got with Chorus. Its channel is connected once the key has passed, but work arrives only after
// the server has registered its event stream, which only the log tells.
import type { Machine, Observed, Planning, Probe } from "../../../src/converge/index.js";
import { gatewaysOf } from "../../../src/converge/gateway/declared.js";
import { probesForGateways, readGateways, type GatewayRef } from "../../../src/converge/gateway/health.js";
import { FleetError } from "../../../src/errors.js";
import { chorusChannel } from "../../../src/hermes/channels.js";
import { sh } from "../../../src/shell.js";

export interface Connection {
  /** `unknown` is connected, with nothing left in the log to say more. */
  state: "registered" | "connected" | "unknown" | "disconnected";
  /** The state in words. It is not redacted. */
  text: string;
  /** The gateway will not connect, however long we wait. */
  hopeless?: boolean;
}

const events = String.raw`: \[Chorus\] (gateway platform (dis)?connected|registered connection|SSE reconnecting)`;

const lastEvent = (home: string): string =>
  sh`for log in ${home}/logs/gateway.log.1 ${home}/logs/gateway.log; do ! is_readable "$log" || tail -c 20000000 "$log"; done | LC_ALL=C grep -a -E ${events} | tail -n 1`;

/** The gateway whose own home this folder is: the target's, or the one that another scope runs there. */
export function gatewayAt(folder: string, { target, manifests }: Planning): GatewayRef {
  const all = [target, ...manifests.others.map(({ applied }) => applied)].flatMap((one) => gatewaysOf(one));
  const gateway = all.find(({ role }) => role.home === folder);
  if (gateway) return gateway;
  throw new FleetError(
    `${folder} has no gateway of its own, which Chorus needs.`,
    "make this depend on the HermesHost or Profile that runs the agent, and make a host's profile standalone.",
  );
}

export function connectionProbes({ ref, role }: GatewayRef, machine: Machine): Probe[] {
  return [...probesForGateways([{ ref, role }], machine), { script: lastEvent(role.home) }];
}

export function connectionOf({ ref, role }: GatewayRef, observed: Observed, machine: Machine): Connection {
  const onlyChorus = { ...role, channels: [chorusChannel.name], profiles: [] };
  const { state, reason, hopeless } = readGateways([{ ref, role: onlyChorus }], observed, machine)[0]!.health;
  if (state !== "serving") {
    const why = state === "disconnected" ? reason : `its gateway is ${state}`;
    return { state: "disconnected", text: `not connected to Chorus (${why})`, hopeless };
  }
  const event = observed.output(lastEvent(role.home));
  const [, id] = /\[Chorus\] registered connection ([\w-]{1,64})/.exec(event) ?? [];
  if (id) return { state: "registered", text: `registered with Chorus, as connection ${id}` };
  if (!event)
    return { state: "unknown", text: "connected to Chorus, but its log does not say whether it is registered" };
  return { state: "connected", text: "connected to Chorus but not registered, so it gets no work" };
}
