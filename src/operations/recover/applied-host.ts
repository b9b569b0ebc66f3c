// A host as it was last applied. The inventory says only where to connect.
import { keepAwakeName } from "../../../components/keep-awake/host/awake.js";
import { jobRunnerName } from "../../../components/profiles/host/job-runner.js";
import { recordOf } from "../../../components/service/host/services.js";
import { shortNameOf, type Host, type Observed, type Probe } from "../../converge/index.js";
import { holdProbe, readHolds, type Hold } from "../../converge/hold.js";
import { observeIdentified } from "../../converge/identity.js";
import { isGatewayOf, servicesIn, type Service } from "../../converge/in-service.js";
import { manifestProbes, type Manifest } from "../../converge/manifest.js";
import { FleetError } from "../../errors.js";
import { sh } from "../../shell.js";
import { readManifests } from "../inspect.js";

export interface AppliedHost {
  manifest?: Manifest;
  /** Those of the other scopes. */
  others: Manifest[];
  /** The services of every scope except keep-awake: a host that fell asleep could not be started again. */
  services: Service[];
  holds: Hold[];
  changing: boolean;
  /** Another run has the lock, or this one does. */
  locked: boolean;
  observed: Observed;
}

/** With `orDeclared`, the inventory's services stand in for a manifest that is damaged, or is only now being made. */
export async function readAppliedHost(host: Host, more: Probe[] = [], orDeclared = false): Promise<AppliedHost> {
  const { layout, target } = host;
  const isChanging = sh`[ -d ${layout.transaction} ]`;
  const probes = [
    { script: isChanging },
    { script: "lock_is_live" },
    holdProbe(layout),
    ...manifestProbes(layout, target.scope),
    ...more,
  ];
  const observed = await observeIdentified(host, probes);
  const { own, others, damaged } = readManifests(host, observed);
  if (damaged && !orDeclared) {
    throw new FleetError(
      "its record of what was last applied is damaged.",
      "run hermes-fleet up, which makes a new one.",
    );
  }
  const [changing, locked] = [observed.succeeded(isChanging), observed.succeeded("lock_is_live")];
  const declared = orDeclared && !own && (damaged || changing || locked) ? Object.entries(target.services ?? {}) : [];
  const services = [
    ...servicesIn([own, ...others]),
    ...declared.map(([name, item]) => ({ name, ...recordOf(item) })),
  ].filter((service) => shortName(service) !== keepAwakeName);
  const holds = readHolds(layout, observed);
  return { manifest: own, others, services, holds, changing, locked, observed };
}

const shortName = ({ name }: Service): string => shortNameOf(name);

export const isJobRunner = (service: Service): boolean => shortName(service) === jobRunnerName;

/** Whether the service runs Hermes itself. */
export const isAgent = (service: Service): boolean =>
  service.gateway !== undefined || isJobRunner(service) || shortName(service).startsWith("cotal-");

/** The gateway that serves this profile beside the default one, if there is one. */
export function multiplexerOf({ services }: AppliedHost, profile?: string): Service | undefined {
  return services.find(({ gateway }) => profile !== undefined && gateway?.profiles?.includes(profile));
}

/** All services, or those that one profile runs in. */
export function servicesOf(hostState: AppliedHost, profile?: string): Service[] {
  const { services } = hostState;
  if (profile === undefined) return services;
  const multiplexer = multiplexerOf(hostState, profile);
  if (multiplexer) return [multiplexer, ...services.filter(isJobRunner)];
  return services.filter((service) => isGatewayOf(service, profile));
}
