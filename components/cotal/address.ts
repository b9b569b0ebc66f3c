// The brokers to which Cotal is willing to send an agent's credentials.
import { BlockList, isIP } from "node:net";
import { brokerAt } from "./host/places.js";
import type { MeshSpec } from "./schema.js";

const ranges = {
  loopback: ["127.0.0.0/8", "::1/128"],
  overlay: ["100.64.0.0/10", "fd7a:115c:a1e0::/48"],
  lan: ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"],
};

const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");

function isIn(range: keyof typeof ranges, host: string): boolean {
  const list = new BlockList();
  for (const [network = "", prefix] of ranges[range].map((subnet) => subnet.split("/"))) {
    list.addSubnet(network, Number(prefix), familyOf(network));
  }
  return isIP(host) !== 0 && list.check(host, familyOf(host));
}

export function addressProblem({ server = "", allowUnencryptedOverlay }: MeshSpec): string | undefined {
  if (server.includes("@")) return "must not hold a user or a password; give the mesh's files under auth";
  const broker = brokerAt(server);
  if (!broker) return "must be a nats://, tls://, ws:// or wss:// address, such as tls://mesh.example.net:4222";
  const { host, encrypted } = broker;
  if (isIn("lan", host)) {
    return `is the private address ${host}, which Cotal refuses even with TLS; use tls:// with a name that the broker's certificate has, or an overlay address in 100.64.0.0/10`;
  }
  if (encrypted || isIn("loopback", host)) return undefined;
  if (!isIn("overlay", host)) {
    return "has no TLS, which Cotal accepts only for a loopback or overlay address written in numbers; use tls://";
  }
  if (allowUnencryptedOverlay) return undefined;
  return "has no TLS, so only the overlay's tunnel protects the credentials; use tls://, or set allowUnencryptedOverlay: true";
}
