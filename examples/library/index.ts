import * as pulumi from "@pulumi/pulumi";
import { HermesHost, SystemdUnit } from "hermes-fleet";
import { Server } from "./server";

const config = new pulumi.Config();
const server = new Server("server", { lease: config.require("address") });

const agent = new HermesHost("agent", {
  // With `user` given on its own, a preview shows everything but the address before the server exists.
  ssh: server.address,
  user: "agent",
  platform: "linux-x64",
  sshConfig: config.get("sshConfig"),
  hermes: { version: config.get("hermesVersion") ?? "0.19.0", method: "pypi" },
  config: { model: { provider: "openrouter", default: "anthropic/claude-sonnet-4" } },
  env: { OPENROUTER_API_KEY: config.requireSecret("openrouterKey") },
  rollout: { proveKeys: config.getBoolean("proveKeys") ?? true },
});

const report = new SystemdUnit("disk-report", {
  host: agent,
  command: ["/usr/bin/du", "-sh", agent.hermesHome],
  schedule: { everySeconds: 86400 },
});

export const address = server.address;
export const gateway = agent.service;
export const timer = report.timer;
