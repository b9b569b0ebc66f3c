// What a local model does to the `config.model` of a host and of its profiles.
import type { Machine } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { isMap } from "../../src/json.js";
import { overlay, profileSettings } from "../profiles/inherit.js";
import { profilesOf } from "../profiles/layout.js";
import type { Config } from "../settings/schema.js";
import { machineOf } from "../spec/account.js";
import type { HostSpec } from "../spec/feature.js";
import { keyPath } from "./host/key.js";
import { localModel } from "./render.js";
import { baseUrlOf, usesLocalModel, type LocalModelSpec } from "./schema.js";
import { modelNameOf } from "./weights.js";

/** The `model` section of Hermes's config. */
export function modelSettingsOf(spec: LocalModelSpec, machine: Machine): Config {
  return {
    provider: "custom",
    default: modelNameOf(spec, machine.platform),
    base_url: baseUrlOf(spec),
    api_mode: "chat_completions",
    context_length: spec.context,
    api_key: { issued: { by: "the local model's server", file: keyPath(layoutOf(machine)) } },
  };
}

/** The host as if its config named the local model. A profile with a model of its own keeps the config that it had. */
export function withLocalModel(host: HostSpec, root: string | undefined): HostSpec {
  if (!host.localModel) return host;
  const local = { ...modelSettingsOf(host.localModel, machineOf(host)), key_env: null };
  const unowned = Object.fromEntries(Object.keys(local).map((key) => [key, null]));
  const profiles = profilesOf(host).map(([name, profile]) => {
    const { model } = profileSettings(host, profile).config;
    const own = usesLocalModel(host, profile) ? local : isMap(model) ? { ...unowned, ...model } : model;
    return [name, { ...host.profiles[name]!, config: withModel(profile.config, own) }] as const;
  });
  // The server's fingerprint goes in each gateway's environment, so gateways are drained before the server restarts.
  const [server] = Object.values(localModel(host, { machine: machineOf(host), domain: host.domain, root }).services!);
  const environment = { ...host.gateway.environment, HERMES_FLEET_LOCAL_MODEL: server!.restartOn };
  return {
    ...host,
    gateway: { ...host.gateway, environment },
    config: withModel(host.config, local),
    profiles: Object.fromEntries(profiles),
  };
}

const withModel = (config: Config, model: unknown): Config => overlay(config, { model });
