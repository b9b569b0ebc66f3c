import { existsSync } from "node:fs";
import { join } from "node:path";
import { projectPath } from "../project.js";
import type { Route } from "./connection.js";

/** The host keys that a fleet's repository keeps, beside its Pulumi.yaml. */
export const knownHostsFile = "known_hosts";

/** A route as a project takes it: with its ssh config, which may be written relative to it, and its known_hosts. */
export function routeIn(root: string, { ssh, user, sshConfig }: Route): Route {
  const knownHosts = join(root, knownHostsFile);
  return {
    ssh,
    user,
    sshConfig: sshConfig && projectPath(root, sshConfig),
    knownHosts: existsSync(knownHosts) ? knownHosts : undefined,
  };
}
