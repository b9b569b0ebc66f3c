import { existsSync } from "node:fs";
import { join } from "node:path";
import { projectPath } from "../project.js";
import type { Route } from "./connection.js";

/** The host keys that a fleet's repository keeps, beside its Pulumi.yaml. */
export const knownHostsFile = "known_hosts";

/** Completes a route for a project: resolves the path of its ssh config, and adds the project's known_hosts. */
export function routeIn(root: string, { ssh, user, sshConfig }: Route): Route {
  const knownHosts = join(root, knownHostsFile);
  return {
    ssh,
    user,
    sshConfig: sshConfig && projectPath(root, sshConfig),
    knownHosts: existsSync(knownHosts) ? knownHosts : undefined,
  };
}
