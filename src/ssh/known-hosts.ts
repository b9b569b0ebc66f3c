import { createHash, createHmac } from "node:crypto";
import { existsSync } from "node:fs";
import type { KeyFault } from "./failures.js";
import { cachedByFile } from "./file-cache.js";
import { expandPath, type Settings } from "./settings.js";

interface Entry {
  marker: string | undefined;
  type: string;
  key: Buffer;
  matches: (name: string) => boolean;
}

/** What the known_hosts files say about one host. */
export interface KnownHost {
  /** As known_hosts spells it: `host`, `[host]:port` or the `HostKeyAlias`. */
  name: string;
  keyTypes: string[];
  hasAuthority: boolean;
  faultOf(key: Buffer): KeyFault | undefined;
}

const entriesIn = cachedByFile((text) => text.split("\n").flatMap(parseLine));

export function knownHost(settings: Settings, extraFile?: string): KnownHost {
  const { hostname, port, options } = settings;
  const { userknownhostsfile, globalknownhostsfile } = options;
  const files = [userknownhostsfile, globalknownhostsfile].flatMap((list) => filesIn(list, settings));
  const entries = [...files, ...(extraFile ? [extraFile] : [])].flatMap((file) => entriesIn(file) ?? []);
  const bareName = options.hostkeyalias ?? hostname;
  const name = options.hostkeyalias || port === 22 ? bareName : `[${hostname}]:${port}`;
  const named = (wanted: string) => entries.filter((entry) => entry.matches(wanted.toLowerCase()));

  const exact = named(name);
  const isListed = exact.some(({ marker }) => !marker);
  // For a port that has no key of its own, ssh accepts the key listed without a port.
  const found = isListed || name === bareName ? exact : [...exact, ...named(bareName)];
  const trusted = found.filter(({ marker }) => !marker);
  return {
    name,
    keyTypes: trusted.map(({ type }) => type),
    hasAuthority: found.some(({ marker }) => marker === "@cert-authority"),
    faultOf(key) {
      if (found.some((entry) => entry.marker === "@revoked" && entry.key.equals(key))) return "revoked";
      if (trusted.some((entry) => entry.key.equals(key))) return undefined;
      return isListed ? "changed" : "unknown";
    },
  };
}

/** The key that a line of known_hosts gives to this name, if it gives one. */
export function keyOnLine(line: string, name: string): Buffer | undefined {
  return parseLine(line).find((entry) => !entry.marker && entry.matches(name.toLowerCase()))?.key;
}

export function fingerprintOf(key: Buffer): string {
  return `SHA256:${createHash("sha256").update(key).digest("base64").replace(/=+$/, "")}`;
}

// `ssh -G` joins paths with spaces, and does not quote those that contain one.
export function filesIn(list: string | undefined, settings: Settings): string[] {
  return (list?.split(/ (?=[/~])/) ?? [])
    .map((path) => (path.startsWith("~") ? expandPath(path, settings) : path))
    .flatMap((path) => (path.includes(" ") && !existsSync(path) ? path.split(" ") : path));
}

function parseLine(line: string): Entry[] {
  const fields = line.trim().split(/\s+/);
  const marker = fields[0]?.startsWith("@") ? fields.shift() : undefined;
  const [hosts, type, key] = fields;
  if (!hosts || !type || !key || hosts.startsWith("#")) return [];
  const matches = hosts.startsWith("|1|") ? hashMatcher(hosts) : listMatcher(hosts);
  return [{ marker, type, key: Buffer.from(key, "base64"), matches }];
}

function hashMatcher(hosts: string): Entry["matches"] {
  const [, , salt = "", hash] = hosts.split("|");
  const secret = Buffer.from(salt, "base64");
  return (name) => createHmac("sha1", secret).update(name).digest("base64") === hash;
}

function listMatcher(hosts: string): Entry["matches"] {
  const patterns = hosts.toLowerCase().split(",");
  if (!/[*?!]/.test(hosts)) return (name) => patterns.includes(name);
  const allowed = patterns.filter((pattern) => !pattern.startsWith("!")).map(wildcard);
  const denied = patterns.filter((pattern) => pattern.startsWith("!")).map((pattern) => wildcard(pattern.slice(1)));
  return (name) => allowed.some((pattern) => pattern.test(name)) && !denied.some((pattern) => pattern.test(name));
}

function wildcard(pattern: string): RegExp {
  const literal = pattern.replace(/[^\w*?]/g, "\\$&");
  return new RegExp(`^${literal.replaceAll("?", ".").replaceAll("*", ".*")}$`);
}
