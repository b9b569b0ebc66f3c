// The life of Cotal on one host, which is the same on Linux and on a Mac.
import { expect, onTestFinished } from "vitest";
import { parse } from "yaml";
import { standInVersions } from "../lab/index.js";
import { freePort } from "../lab/free-port.js";
import { giveNode, startMesh, startRegistry } from "./cotal.js";
import { read } from "./fleet.js";
import { applyNow, differences, statusNow, targetNamed } from "./targets.js";

export const scout = "~/.hermes/profiles/scout";
export const seatKey = "seat marker '$(id)' 4c1d9e07b2a85f36";

/** Declares a managed and an adopted seat on a mesh with static auth, and readies the host for them. */
export async function prepareCotal({ project, sshConfig, lab }, host, hermes = standInVersions.healthy) {
  const releases = { "0.184.0": { hermes }, "0.185.0": { hermes }, "9.0.0": { hermes, engines: { node: ">=999" } } };
  const registry = await startRegistry(lab?.controllerAddress ?? "127.0.0.1", releases);
  await giveNode(host, sshConfig ?? lab.sshConfig, registry);
  const server = `nats://127.0.0.1:${await freePort()}`;
  const account = await startMesh(host, server);
  project.write("account.json", account);
  project.write("seat.key", seatKey);
  project.write("reviewer.md", "---\nname: reviewer\nsubscribe: [reviews]\n---\nYou review code.\n");
  const spec = Object.assign(project.inventory.hosts[host.name], {
    profiles: { scout: {} },
    cotal: {
      version: "0.184.0",
      mesh: { space: "acme", server, auth: { account: { secret: { file: `${project.root}/account.json` } } } },
      seats: {
        reviewer: { persona: "reviewer.md", model: "mock", env: { OWN_KEY: { secret: { file: `${project.root}/seat.key` } } } },
        scout: { profile: "scout" },
      },
    },
  });
  const seed = JSON.parse(account).account.signingSeed;
  return { spec, server, seed, registry, target: () => targetNamed(project, host.name) };
}
