import * as pulumi from "@pulumi/pulumi";
import { HermesHost, SystemdUnit } from "hermes-fleet";
import { Server } from "./server.js";

const config = new pulumi.Config();
const server = new Server("server", { lease: config.require("address") });

// With `user` given on its own, a preview shows everything but the address before the server exists.
const account = { ssh: server.address, user: "agent", platform: "linux-x64", sshConfig: config.get("sshConfig") };

new HermesHost("agent", {
  ...account,
  hermes: { version: config.get("hermesVersion") ?? "0.19.0", method: "pypi" },
  config: { model: { provider: "openrouter", default: "anthropic/claude-sonnet-4" } },
  env: { OPENROUTER_API_KEY: config.requireSecret("openrouterKey") },
});

new SystemdUnit("disk-report", { ...account, command: ["/bin/df", "-h"], schedule: { everySeconds: 86400 } });

export const address = server.address;
