// The inventory entry that keeps a scanned host as it is.
import { Document, visit } from "yaml";
import { doubtNote } from "../../../components/adoption/host/definitions.js";
import { dependentsNote } from "../../../components/adoption/host/surroundings.js";
import { hostSchema } from "../../../components/host-spec.js";
import { profileSettings } from "../../../components/profiles/inherit.js";
import { profileName } from "../../../components/profiles/schema.js";
import { leavesOf, type Config, type Env } from "../../../components/settings/schema.js";
import { FleetError } from "../../errors.js";
import { dig, isTrue } from "../../hermes/channels.js";
import { abilitiesOf } from "../../hermes/releases.js";
import { onMac } from "../../converge/declaration.js";
import { isMap, mapDefined } from "../../json.js";
import { isSecretRef } from "../../secrets/reference.js";
import type { Detected } from "../init/detect.js";
import { gatewayFor } from "./gateway.js";
import type { ScannedHost } from "./read-host.js";
import { SettingsReader, type Needed } from "./settings.js";

interface Agent {
  standalone?: true;
  config?: Config;
  env?: Env;
}
type Entry = Detected["entry"] & Agent & { hermes: object; adopt?: true; profiles?: Record<string, Agent> };

export interface Scanned {
  name: string;
  entry: Entry;
  variables: Needed[];
  notes: string[];
}

export function entryFor(name: string, { entry: account, notes }: Detected, found: ScannedHost): Scanned {
  const { main, definitions, machine } = found;
  const agents = [main, ...Object.values(found.profiles)];
  const ofRoot = definitions.filter(({ needsRoot }) => needsRoot);
  const reader = new SettingsReader();
  const retired = definitions.filter(({ isWrapper, folder, pid }) => !isWrapper && (folder ?? pid));
  const { gateway, notes: lacking } = gatewayFor(
    retired.toSorted((a, b) => Number(b.folder === main.folder) - Number(a.folder === main.folder)),
    machine,
  );
  const entry: Entry = {
    ...account,
    ...(onMac(machine) && account.admin && ofRoot.some(({ user }) => user) && { domain: "system" }),
    ...(agents.some(({ hasGateway }) => hasGateway) && { adopt: true }),
    hermes: releaseOf(found),
    ...(gateway && { gateway }),
    ...reader.read(main, name),
    profiles: profilesOf(name, found, reader),
  };
  dropRefused(entry, reader);
  keepFromInheriting(entry);
  for (const agent of [entry, ...Object.values(entry.profiles!)]) dropEmpty(agent);

  const printed = JSON.stringify(entry);
  const wrappers = definitions.flatMap(({ isWrapper, name }) => (isWrapper ? name : []));
  const supervisors = [...new Set([...agents.flatMap(({ supervisor }) => supervisor ?? []), ...wrappers])];
  return {
    name,
    entry,
    variables: reader.needed.filter(({ variable }) => printed.includes(`"${variable}"`)),
    notes: [
      ...notes,
      ...lacking,
      ...definitions.flatMap((one) => [...dependentsNote(one), ...doubtNote(one)]),
      ...(account.admin ? [] : ofRoot.map(({ path }) => `retiring ${path} needs root, so set admin`)),
      ...supervisors.map((one) => `${one} runs a gateway in a way that we cannot read, so turn it off yourself`),
      ...reader.notes,
    ],
  };
}

function releaseOf({ install: { method, version, commit, branch, declined }, main, machine }: ScannedHost): object {
  return {
    version,
    method,
    ...(commit && { commit }),
    ...(branch && branch !== "main" && { branch }),
    ...(declined.includes("agent-browser") && { browser: false }),
    ...(declined.includes("cua-driver") && { computerUse: false }),
    ...(main.folder !== `${machine.home}/.hermes` && { home: main.folder }),
  };
}

/** Each profile that is served today is served once, by the layout that the host has. */
function profilesOf(host: string, { main, profiles, install }: ScannedHost, reader: SettingsReader): Entry["profiles"] {
  const { mixesLayouts, readsProfileMarkers } = abilitiesOf(install.version);
  const multiplexes = isTrue(
    main.env.GATEWAY_MULTIPLEX_PROFILES ??
      main.config.multiplex_profiles ??
      dig(main.config, "gateway.multiplex_profiles"),
  );
  return mapDefined(profiles, (found, name): Agent | undefined => {
    // Later releases multiplex without being told to, so the gateway's own report counts too.
    const shares =
      (multiplexes || (mixesLayouts && found.isShared)) &&
      !(mixesLayouts && isTrue(dig(found.config, "gateway.standalone")));
    const problem =
      profileName.safeParse(name).error?.issues[0]?.message ??
      (readsProfileMarkers && found.isMarkedOff
        ? "is stopped or deleted, and declaring it would start it"
        : undefined) ??
      (shares || found.hasGateway ? undefined : "has no gateway today, and declaring it would give it one");
    if (!problem) return { ...(!shares && { standalone: true }), ...reader.read(found, `${host}_${name}`) };
    reader.leaveOut(`profile ${name}`, problem);
  });
}

/** A setting that the inventory would refuse is left to the host. Any other finding is the operator's to settle. */
function dropRefused(entry: Entry, reader: SettingsReader): void {
  for (;;) {
    const [issue] = hostSchema.safeParse(entry).error?.issues ?? [];
    if (!issue) return;
    const path = issue.path.map(String);
    const key = path.join(".");
    const parent = path.slice(0, -1).reduce<unknown>((map, step) => (isMap(map) ? map[step] : undefined), entry);
    if (!/^(profiles\.[^.]+\.)?(config|env)\./.test(key) || !isMap(parent) || !Object.hasOwn(parent, path.at(-1)!)) {
      throw new FleetError(`the host cannot be declared as it is: ${key} ${issue.message}.`);
    }
    delete parent[path.at(-1)!];
    reader.leaveOut(key, issue.message);
  }
}

/** In the inventory a profile inherits its host's config. On the host it does not, and `null` keeps it that way. */
function keepFromInheriting(entry: Entry): void {
  const spec = hostSchema.parse(entry);
  const ofHost = new Set(leavesOf(spec.config).map(([path]) => JSON.stringify(path)));
  for (const [name, profile] of Object.entries(spec.profiles)) {
    for (const [path] of leavesOf(profileSettings(spec, profile).config)) {
      if (ofHost.has(JSON.stringify(path))) blankIfAbsent(entry.profiles![name]!.config!, path);
    }
  }
}

function blankIfAbsent(config: Config, [key, ...rest]: string[]): void {
  const value = config[key!];
  if (value === undefined) config[key!] = null;
  else if (isMap(value) && !isSecretRef(value) && rest.length > 0) blankIfAbsent(value, rest);
}

function dropEmpty(agent: Agent & Pick<Entry, "profiles">): void {
  for (const key of ["config", "env", "profiles"] as const) {
    if (Object.keys(agent[key] ?? {}).length === 0) delete agent[key];
  }
}

/** A whole inventory file, with what the operator has to know as its opening comment. */
export function formatEntry({ name, entry, variables, notes }: Scanned): string {
  // The inventory reads config as Hermes does, so text such as `off` needs its quotes.
  const document = new Document({ hosts: { [name]: entry } }, { compat: "yaml-1.1", aliasDuplicateObjects: false });
  visit(document, {
    Map(_, node) {
      if (isSecretRef(node.toJSON())) node.flow = true;
    },
  });
  const comment = [
    ...(variables.length > 0 ? ["Provide these variables where hermes-fleet runs. Their values are on the host:"] : []),
    ...variables.map(({ variable, key, file }) => `  ${variable}: ${key} in ${file}`),
    ...notes.map((note) => `Note: ${note}`),
  ];
  const lines = comment.flatMap((line) => line.split(/[\r\n]/)).map((line) => `# ${line}`);
  return [...lines, document.toString({ lineWidth: 0 }).trimEnd()].join("\n");
}
