// A proxy that puts the lab's hosts at a distance.
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";

/** Gives each host a port on this machine, and returns them with an ssh config that uses them. */
export async function atDistance(lab, roundTripMs) {
  const servers = lab.hosts.map(({ address }) =>
    createServer({ noDelay: true, allowHalfOpen: true }, (near) => {
      near.on("error", () => near.destroy());
      // TCP's own handshake would take a round trip.
      setTimeout(() => {
        const far = connect({ host: address, port: 22, noDelay: true, allowHalfOpen: true });
        relay(near, far, roundTripMs / 2);
        relay(far, near, roundTripMs / 2);
      }, roundTripMs);
    })
      .listen(0, "127.0.0.1")
      .unref(),
  );
  await Promise.all(servers.map((server) => once(server, "listening")));
  const hosts = lab.hosts.map(({ name }, index) => ({
    name,
    address: "127.0.0.1",
    port: servers[index].address().port,
  }));

  const [knownHosts, sshConfig] = ["known_hosts_far", "ssh_config_far"].map((name) => join(lab.dir, name));
  const placeOf = (wanted) => `[127.0.0.1]:${hosts.find(({ name }) => name === wanted).port}`;
  const keys = readFileSync(join(lab.dir, "known_hosts"), "utf8");
  writeFileSync(
    knownHosts,
    keys.replace(/^(\w+),\S+/gm, (_, name) => placeOf(name)),
  );
  const aliases = hosts.map(({ name, address, port }) => `Host ${name}\n  HostName ${address}\n  Port ${port}\n`);
  const [shared] = /^Host \*[^]*/m.exec(readFileSync(lab.sshConfig, "utf8"));
  writeFileSync(sshConfig, aliases.join("") + shared.replace(/(?<=UserKnownHostsFile ).*/, knownHosts));
  return { hosts, sshConfig };
}

/** Timers of one length fire in the order that they were set, so the bytes keep theirs. */
function relay(from, to, delayMs) {
  from.on("data", (chunk) => setTimeout(() => to.write(chunk), delayMs));
  from.on("end", () => setTimeout(() => to.end(), delayMs));
  from.on("error", () => setTimeout(() => to.destroy(), delayMs));
}
