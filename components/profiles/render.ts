import type { Items } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { fingerprint } from "../../src/hash.js";
import { defaultProfile, servedFolder } from "../../src/hermes/profile-folders.js";
import { abilitiesOf } from "../../src/hermes/releases.js";
import { templateFile } from "../../src/templates.js";
import { channelsOf, environmentOf, gatewayOf } from "../gateway/render.js";
import { managedScope, readsOf, sharedFolder } from "../managed-scope/render.js";
import { renderService } from "../service/render.js";
import { settingsIn } from "../settings/render.js";
import { combine } from "../spec/combine.js";
import type { HostSpec, Place } from "../spec/feature.js";
import { seconds } from "../spec/fields.js";
import { varsOf } from "../spec/vars.js";
import { agentItems } from "./agent.js";
import { jobRunnerName, pauseMarker, runsFolder } from "./host/job-runner.js";
import { timezoneVariables } from "./host/next-runs.js";
import type { Folders } from "./host/states.js";
import { profileSettings } from "./inherit.js";
import { profilesOf, profilesThatAre, seatOn, stateOf, type ProfileHost } from "./layout.js";
import type { ProfileSpec } from "./schema.js";

type GatewayHost = ProfileHost & Pick<HostSpec, "gateway">;

export function profiles(spec: HostSpec, place: Place): Items {
  const { hermesHome } = place;
  const own = {
    ...agentItems(hermesHome, spec, place, varsOf(place, defaultProfile, spec)),
    ...schedulerOf(hermesHome, spec),
  };
  const all = profilesOf(spec);
  if (all.length === 0) return own;

  const multiplexed = profilesThatAre("multiplexed", spec).map(([name]) => name);
  const needsRunner = multiplexed.length > 0 && !abilitiesOf(spec.hermes.version).runsSecondaryJobs;
  const states = Object.fromEntries(all.map(([name, profile]) => [name, stateOf(profile)]));
  const folders = foldersOf(hermesHome, states, spec.hermes.version);
  return combine([
    own,
    ...all.map(([name, profile]) => profileItems(name, profile, spec, place)),
    needsRunner ? jobRunner(multiplexed, spec, place) : {},
    { profiles: { ...folders, ...(needsRunner && { jobsDrainSeconds: seconds(spec.gateway.drainLimit) }) } },
  ]);
}

export function foldersOf(hermesHome: string, states: Folders["states"], version: string): Folders {
  return { hermesHome, states, ...(abilitiesOf(version).readsProfileMarkers && { readsMarkers: true }) };
}

/** The job scheduler's settings for `profile`, or for the default profile if none is given. */
function schedulerOf(folder: string, host: GatewayHost, profile?: ProfileSpec): Items {
  const { jobsRecordModel, runsSecondaryJobs } = abilitiesOf(host.hermes.version);
  // A shared gateway is one process, which has the default profile's variables.
  const { env } = profile && (profile.standalone || !runsSecondaryJobs) ? profile : host;
  const variables = Object.entries({ ...host.gateway.environment, ...env });
  const zones = variables.filter(([name]) => timezoneVariables.includes(name));
  const scheduler = {
    ...(!jobsRecordModel && { followsModel: true as const }),
    ...(zones.length > 0 && { timezone: fingerprint(Object.fromEntries(zones)) }),
  };
  return { schedulers: { [folder]: scheduler } };
}

export function profileItems(name: string, profile: ProfileSpec, host: GatewayHost, place: Place): Items {
  const folder = servedFolder(place.hermesHome, name);
  const hasOwnGateway = stateOf(profile) === "standalone" && !seatOn(name, host);
  const reads = readsOf(name, host, profile);
  return combine([
    settingsIn(folder, profileSettings(host, profile)),
    agentItems(folder, profile, place, varsOf(place, name, host, profile)),
    schedulerOf(folder, host, profile),
    managedScope(name, reads, place),
    hasOwnGateway ? gatewayOf(name, { channels: channelsOf(profile, host.hermes.version), reads }, host, place) : {},
  ]);
}

function jobRunner(names: string[], spec: HostSpec, place: Place): Items {
  const layout = layoutOf(place.machine);
  const script = `${layout.root}/run-jobs`;
  const managed = sharedFolder(place.machine);
  const values = { hermes: layout.hermes, runs: runsFolder(layout), hold: pauseMarker(layout), managed };
  const service = {
    name: jobRunnerName,
    description: "Scheduled jobs of Hermes Agent's secondary profiles",
    command: ["/bin/sh", script, ...names],
    workingDirectory: place.machine.home,
    environment: environmentOf(spec.gateway, place),
    watches: [layout.current, script],
    sandbox: defaultProfile,
    localNetwork: true,
  };
  return combine([{ files: { [script]: templateFile("700", "run-jobs.sh", values) } }, renderService(service, place)]);
}
