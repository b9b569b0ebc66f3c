// Keys of config.yaml and .env, MCP servers and whole profiles.
import { posix } from "node:path";
import { profileSettings } from "../../../components/profiles/inherit.js";
import { profileSchema } from "../../../components/profiles/schema.js";
import { leavesOf } from "../../../components/settings/schema.js";
import { joinKey, splitKey } from "../../formats/key-path.js";
import { splitMemberKey } from "../../formats/members.js";
import { canonical } from "../../hash.js";
import { isMap, type Json } from "../../json.js";
import { isSecretRef } from "../../secrets/reference.js";
import { CannotPull, holdsSecret, plainValue, type Candidate, type Subject } from "./candidate.js";

const valueAt = (top: unknown, path: string[]): unknown =>
  path.reduce((map, key) => (isMap(map) && Object.hasOwn(map, key) ? map[key] : undefined), top);

/** `path` starts with `config` or `env`. */
function keyCandidate(subject: Subject, path: string[], isDrift: boolean): Candidate {
  const { agent, spec, inspection } = subject;
  const isServer = path[1] === "mcp_servers" && valueAt(spec, path.slice(0, 3)) === undefined;
  const own = isServer ? ["mcpServers", ...path.slice(2)] : path;
  return {
    item: joinKey(own),
    isDrift,
    isUndeclared: !isDrift,
    read() {
      const part = path[0] as "config" | "env";
      const key = joinKey(path.slice(1));
      const recorded =
        inspection.manifests.own?.applied.keys?.[`${agent.folder}/${part === "env" ? ".env" : "config.yaml"}`];
      if (recorded?.[key]?.secret || isSecretRef(valueAt(spec, own))) throw holdsSecret();
      const value = agent.layers[0]!.files[part]?.get(key);
      return { keys: [[own, value === undefined ? null : plainValue(subject, key, value)]] };
    },
  };
}

/** `named` are the items that the operator gave, of which a key may be any that the host has. */
export function settingCandidates(subject: Subject, named: string[]): Candidate[] {
  const { agent, spec, inspection, undeclared } = subject;
  if (!spec)
    return [{ item: "profile", isDrift: false, isUndeclared: true, read: () => ({ keys: profileKeys(subject) }) }];
  const edited = inspection.plan.changes.flatMap(({ kind, item, key, cause, at }) => {
    const isOurs = kind === "keys" && cause === "edited" && at && posix.dirname(item) === agent.place;
    return isOurs && !splitMemberKey(key!) ? [[item.endsWith(".env") ? "env" : "config", ...splitKey(key!)]] : [];
  });
  const asked = named
    .filter(
      (item) =>
        /^(config|env)(\.[\w-]+)+$/.test(item) && !edited.some((path) => `${joinKey(path)}.`.startsWith(`${item}.`)),
    )
    .map(splitKey)
    .filter((path) => valueAt(agent.settings, path) !== undefined)
    .filter((path) => canonical(valueAt(agent.settings, path)) !== canonical(valueAt(spec, path)));
  const servers = undeclared.flatMap(({ kind, name }) =>
    kind === "mcpServers" ? [["config", "mcp_servers", name]] : [],
  );
  const byHand = {
    plugins: "its source cannot be told from the host; declare it by hand",
    channels: holdsSecret().problem,
  };
  return [
    ...edited.map((path) => keyCandidate(subject, path, true)),
    ...[...asked, ...servers].map((path) => keyCandidate(subject, path, false)),
    ...undeclared.flatMap(({ kind, name }): Candidate[] => {
      if (kind !== "plugins" && kind !== "channels") return [];
      return [
        {
          item: `${kind}.${name}`,
          isDrift: false,
          isUndeclared: true,
          read: () => Promise.reject(new CannotPull(byHand[kind])),
        },
      ];
    }),
  ];
}

/** A declared profile inherits its host's config, so it is given its own values for those keys. */
function profileKeys(subject: Subject): [string[], Json][] {
  const { config } = profileSettings(subject.entry.spec, profileSchema.parse({}));
  const own = leavesOf({ config }).flatMap(([path, inherited]): [string[], Json][] => {
    const value = (valueAt(subject.agent.settings, path) ?? null) as Json;
    const isInherited = valueAt(subject.entry.spec, path) !== undefined;
    return isInherited && canonical(value) !== canonical(inherited)
      ? [[path, plainValue(subject, joinKey(path), value)]]
      : [];
  });
  return own.length > 0 ? own : [[[], {}]];
}
