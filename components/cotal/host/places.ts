// Where Cotal's parts are on a host, and how it names a broker.
import { layoutOf, type Machine } from "../../../src/converge/index.js";
import { fingerprint } from "../../../src/hash.js";

const folderOf = (machine: Machine): string => `${layoutOf(machine).root}/cotal`;
const keyOf = (space: string): string => Buffer.from(space).toString("hex");

/** The command for people and services. It runs the pinned version. */
export const commandPath = ({ home }: Machine): string => `${home}/.local/bin/cotal`;

/** Holds one npm prefix per version. */
export const versionsFolder = (machine: Machine): string => `${folderOf(machine)}/versions`;
export const programPath = (machine: Machine, version: string): string =>
  `${versionsFolder(machine)}/${version}/bin/cotal`;

/** The root that we give a mesh that we join. */
export const joinedRoot = (machine: Machine, space: string): string => `${folderOf(machine)}/meshes/${space}`;

/** Cotal's own record of a mesh that the account knows. */
export const recordPath = ({ home }: Machine, space: string): string =>
  `${home}/.cotal/meshes/space.${keyOf(space)}.json`;

export const authPath = (root: string, space: string, file: string): string =>
  `${root}/.cotal/auth/${file === "account" ? `account.${keyOf(space)}` : file}.json`;

export const seatFolder = (machine: Machine, seat: string): string => `${folderOf(machine)}/seats/${seat}`;

/** A seat's TMPDIR. It is short because Cotal makes sockets in it, whose paths end at 104 bytes on a Mac. */
export const seatTemporary = (machine: Machine, seat: string): string =>
  `${layoutOf(machine).root}/t/${fingerprint(seat).slice(0, 6)}`;

export function brokerAt(server: string): { host: string; port: string; encrypted: boolean } | undefined {
  const [, scheme, authority, port] = /^(nats|tls|wss?):\/\/([^\s/?#\\]+?)(?::(\d+))?(?:\/\S*)?$/.exec(server) ?? [];
  // Read as http, every spelling of an IP address becomes the usual one.
  const url = `http://${authority}:${port ?? ""}`;
  if (!scheme || !URL.canParse(url)) return undefined;
  return {
    host: new URL(url).hostname.replace(/^\[|\]$/g, ""),
    port: port ?? { ws: "80", wss: "443" }[scheme] ?? "4222",
    encrypted: scheme === "tls" || scheme === "wss",
  };
}

/** The same for every spelling of one broker's address. */
export function endpointOf(server: string): string {
  const broker = brokerAt(server);
  return broker ? `${broker.host} ${broker.port}` : server;
}
