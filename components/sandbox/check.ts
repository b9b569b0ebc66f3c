import { onMac } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { profileSettings } from "../profiles/inherit.js";
import { profilesOf } from "../profiles/layout.js";
import { machineOf, type Account } from "../spec/account.js";
import type { HostSpec } from "../spec/feature.js";
import { expand, isWithin } from "../spec/fields.js";
import { under, type Refuse } from "../spec/refuse.js";
import { knownHostsOf, protectedPaths } from "./confinement.js";
import type { Reacher } from "./destinations.js";
import { usesDocker } from "./render.js";
import type { SandboxSpec } from "./schema.js";
import { beyondSeatbelt, networkRemedy } from "./seatbelt.js";

/** They hold the sockets and switches of what the sandbox keeps away. */
const systemFolders = ["/proc", "/sys", "/run/user", "/run/dbus", "/run/systemd", "/run/docker.sock", "/var/run"];

interface Confined extends Account {
  sandbox?: SandboxSpec;
  hermes: { home: string; method?: string; computerUse?: boolean };
  backups?: { folder?: string };
}

export function checkSandboxes(host: HostSpec, refuse: Refuse): void {
  checkSandbox(host, refuse);
  for (const [name, profile] of profilesOf(host)) {
    const refuseHere = under(refuse, "profiles", name);
    const { sandbox = host.sandbox, standalone } = profile;
    if (profile.sandbox && !standalone) {
      refuseHere(["sandbox"], "needs standalone: true, because a shared profile runs inside the host's gateway");
    } else if (profile.sandbox) {
      checkLists({ ...host, sandbox }, refuseHere);
    }
    if (typeof sandbox === "object") {
      checkNoDocker({ ...profile, config: profileSettings(host, profile).config }, refuseHere);
    }
  }
}

/** For a host's own agent, and for a resource. */
export function checkSandbox(spec: Confined & Reacher, refuse: Refuse): void {
  checkLists(spec, refuse);
  if (typeof spec.sandbox === "object") checkNoDocker(spec, refuse);
}

function checkNoDocker(agent: Reacher, refuse: Refuse): void {
  if (!usesDocker(agent)) return;
  refuse(
    ["sandbox"],
    "cannot be strict for an agent whose terminal or MCP server runs in Docker, which can reach the whole machine; use guarded",
  );
}

function checkLists(spec: Confined, refuse: Refuse): void {
  const { sandbox = "off", hermes, backups } = spec;
  const machine = machineOf(spec);
  if (sandbox !== "off" && onMac(machine) && hermes.computerUse) {
    refuse(["sandbox"], "cannot hold an agent that drives the desktop, where it can open a terminal; use off");
  }
  if (typeof sandbox !== "object") return;
  const [remote] = onMac(machine) ? beyondSeatbelt(sandbox.network ?? []) : [];
  if (remote)
    refuse(["sandbox", "network"], `lists ${remote}, but a Mac's sandbox can name only localhost; ${networkRemedy}`);
  if (hermes.method === "docker") {
    refuse(
      ["sandbox"],
      "cannot be strict with hermes.method: docker, where the container confines Hermes; use guarded",
    );
  }
  const absolute = (path: string): string => expand(path, machine.home);
  const places = { hermesHome: absolute(hermes.home), backups: backups?.folder && absolute(backups.folder) };
  const guarded = [...protectedPaths(places, machine), ...systemFolders];
  sandbox.write.forEach((listed, index) => {
    const path = absolute(listed);
    const clash = guarded.find((one) => path === "/" || isWithin(path, one) || isWithin(one, path));
    if (!clash || path === knownHostsOf(machine)) return;
    refuse(["sandbox", "write", index], `${listed} would let the agent write ${clash}, which undoes the sandbox`);
  });
  sandbox.read.forEach((listed, index) => {
    const clash = [layoutOf(machine).root, ...systemFolders].find((one) => isWithin(absolute(listed), one));
    if (clash)
      refuse(["sandbox", "read", index], `${listed} would open ${clash} to the agent, which undoes the sandbox`);
  });
}
