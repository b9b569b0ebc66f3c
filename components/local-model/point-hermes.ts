// What a local model does to the `config.model` of a host and of its profiles.
import { isMap } from "../../src/json.js";
import type { HostSpec } from "../host-spec.js";
import { overlay, profileSettings } from "../profile/inherit.js";
import { profilesOf } from "../profile/layout.js";
import type { Config } from "../settings.js";
import { baseUrlOf, engineOf, usesLocalModel, type LocalModelSpec } from "./schema.js";
import { nameOf } from "./weights.js";

/** MLX takes any other name for a model to load in place of ours. */
export function modelNameOf(spec: LocalModelSpec, platform: string): string {
  return engineOf(spec, platform) === "mlx" ? "default_model" : nameOf(spec.model);
}

/** The `model` section of Hermes's config. */
export function modelSettingsOf(spec: LocalModelSpec, platform: string): Record<string, string | number> {
  return {
    provider: "custom",
    default: modelNameOf(spec, platform),
    base_url: baseUrlOf(spec),
    api_mode: "chat_completions",
    context_length: spec.context,
  };
}

/** The host as if its config named the local model. A profile with a model of its own keeps the config that it had. */
export function withLocalModel(host: HostSpec): HostSpec {
  if (!host.localModel) return host;
  const local = { ...modelSettingsOf(host.localModel, host.platform), api_key: null, key_env: null };
  const unowned = Object.fromEntries(Object.keys(local).map((key) => [key, null]));
  const profiles = profilesOf(host).map(([name, profile]) => {
    const { model } = profileSettings(host, profile).config;
    const own = usesLocalModel(host, profile) ? local : isMap(model) ? { ...unowned, ...model } : model;
    return [name, { ...host.profiles[name]!, config: withModel(profile.config, own) }] as const;
  });
  return { ...host, config: withModel(host.config, local), profiles: Object.fromEntries(profiles) };
}

const withModel = (config: Config, model: unknown): Config => overlay(config, { model });
