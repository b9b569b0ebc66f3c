import { dig } from "../../src/hermes/channels.js";
import { defaultProfile } from "../../src/hermes/profile-folders.js";
import { usesLocalModel } from "../local-model/schema.js";
import { overlay } from "../profiles/inherit.js";
import { agentsOf, profilesThatAre, type Agent } from "../profiles/layout.js";
import type { AgentSpec } from "../profiles/schema.js";
import type { FleetCheck, HostSpec } from "../spec/feature.js";
import { under, type Refuse } from "../spec/refuse.js";
import { agentIdOf } from "./host/enrolment.js";
import { switches } from "./render.js";

const managedKeys = [
  ...["config.preloop", "config.mcp_servers.preloop", "mcpServers.preloop", "plugins.preloop"],
  ...["config.plugins.enabled", "config.plugins.disabled"],
  ...Object.keys(switches).map((name) => `env.${name}`),
];

export function checkPreloop(host: HostSpec, refuseOnHost: Refuse): void {
  for (const agent of agentsOf(host).filter(({ settings }) => settings.preloop)) {
    const refuse = under(refuseOnHost, ...agent.prefix.split(".").filter(Boolean));
    checkPlace(host, agent, refuse);
    checkConflicts(agent.settings, refuse);
    checkModel(host, agent, refuse);
  }
}

/** Two hosts with one agent would revoke each other's tokens. */
export const checkAgentIds: FleetCheck = (hosts, report) => {
  const owners = new Map<string, string>();
  for (const { name, spec } of hosts) {
    for (const { profile, prefix, settings } of agentsOf(spec).filter(({ settings }) => settings.preloop)) {
      const id = `${agentIdOf(settings.preloop!, name, profile)} at ${new URL(settings.preloop!.url).origin}`;
      const first = owners.get(id);
      if (first)
        report(name, `${prefix}preloop`, `is agent ${id}, as on ${first}; give one of them another enrolledAs`);
      else owners.set(id, name);
    }
  }
};

function checkPlace(host: HostSpec, { state }: Agent, refuse: Refuse): void {
  const sharing = state === "default" ? profilesThatAre("multiplexed", host).map(([name]) => name) : [];
  if (sharing.length > 0) {
    refuse(
      ["preloop"],
      `does not gate the scheduled jobs of ${sharing.join(", ")}, which share this gateway; ` +
        "give each standalone: true, and a preloop of its own if it is to be gated",
    );
  }
  if (host.hermes.method === "docker") {
    refuse(["preloop"], "cannot be used with hermes.method: docker, whose image lacks the plugin; use another method");
  }
  if (state === "multiplexed") {
    refuse(
      ["preloop"],
      "needs standalone: true, because a shared gateway loads the default profile's plugins, " +
        "so this profile's tools would run ungated or under another agent's name",
    );
  }
}

function checkConflicts(settings: AgentSpec, refuse: Refuse): void {
  const { preloop } = settings;
  for (const key of managedKeys.filter((one) => (dig(settings, one) ?? undefined) !== undefined)) {
    refuse(key.split("."), "is set by preloop; remove it, or set it to null");
  }
  if (dig(settings, "chorus.approvals") && preloop!.approvals.enabled && !preloop!.alongsideChorus) {
    refuse(
      ["preloop"],
      "and chorus would each ask for approval of the same command, Preloop first; " +
        "set preloop.alongsideChorus: true to accept that, or chorus.approvals: false",
    );
  }
}

function checkModel(host: HostSpec, { profile, settings }: Agent, refuse: Refuse): void {
  const { model, url } = settings.preloop!;
  if (!model || isLoopback(url)) return;
  const isLocal = usesLocalModel(host, profile === defaultProfile ? undefined : settings);
  if (!isLocal && !isLoopback(dig(overlay(host.config, settings.config), "model.base_url"))) return;
  refuse(
    ["preloop", "model"],
    `cannot be routed: ${isLocal ? "localModel" : "config.model.base_url"} is on the host's loopback, which ` +
      `the Preloop at ${url} cannot reach; remove preloop.model to route tools alone`,
  );
}

function isLoopback(url: unknown): boolean {
  if (typeof url !== "string" || !URL.canParse(url)) return false;
  return /^((.+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[::1?\]|\[::ffff:7f\w\w:\w+\])$/.test(new URL(url).hostname);
}
