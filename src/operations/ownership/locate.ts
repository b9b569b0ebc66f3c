import { hostname } from "node:os";
import { observe, onMac, routeTo, type Host, type Target } from "../../converge/index.js";
import { manifestProbes, type Manifest } from "../../converge/manifest.js";
import { fingerprint } from "../../hash.js";
import { endpointOf } from "../../ssh/connect.js";
import { LOCAL } from "../../ssh/destination.js";
import { readManifests } from "../inspect.js";
import { isSameMachine, type Location } from "./rules.js";

const machineIds = { linux: "cat /etc/machine-id", mac: "ioreg -rd1 -c IOPlatformExpertDevice | grep IOPlatformUUID" };

export async function addressOf(target: Pick<Target, "login" | "machine">, root: string): Promise<string> {
  const { user, hostname: name, port } = await endpointOf(routeTo(target, root));
  // With shared state, `local` is another machine for each operator.
  return target.login.ssh === LOCAL ? `${user}@${hostname()}` : `${user}@${name}:${port}`;
}

export async function locate(host: Host): Promise<{ location: Location; manifest?: Manifest }> {
  const { layout, target, machine, controller } = host;
  const script = machineIds[onMac(machine) ? "mac" : "linux"];
  const observed = await observe(host, [{ script }, ...manifestProbes(layout, target.scope)]);
  const manifest = readManifests(host, observed).own;
  const machineId = observed.output(script).trim();
  const location = {
    address: await addressOf(target, controller.root),
    manifest: manifest && fingerprint(manifest.salt),
    machine: machineId ? fingerprint(machineId) : undefined,
  };
  return { location, manifest };
}

/** Whether this host is the one that the resource with this ID was applied to. */
export async function isAt(host: Host, was: Location, id: string): Promise<boolean> {
  if (was.address === (await addressOf(host.target, host.controller.root))) return true;
  const { location, manifest } = await locate(host);
  return isSameMachine(was, location, manifest?.owner.token === id);
}
