import type { Inspection } from "../../converge/inspect.js";
import type { Host } from "../../converge/index.js";
import type { FoundAgent } from "../../../components/audit/host/agents.js";
import type { Undeclared } from "../../../components/audit/host/undeclared.js";
import type { AgentSpec } from "../../../components/profiles/schema.js";
import { FleetError } from "../../errors.js";
import type { FileWrite } from "../../inventory/edit/draft.js";
import type { InventoryHost } from "../../inventory/load.js";
import { canonical } from "../../hash.js";
import { isMap, type Json } from "../../json.js";

/** One agent as its host has it, beside what the inventory says of it. */
export interface Subject {
  entry: InventoryHost;
  host: Host;
  inspection: Inspection;
  agent: FoundAgent;
  /** Undefined for a profile that is not declared. */
  spec?: AgentSpec;
  undeclared: Undeclared[];
}

/** What it takes to make the project say what a host has. */
export interface Pulled {
  /** Each path is within the agent's keys. `null` stops declaring the key. */
  keys?: [path: string[], value: Json][];
  files?: FileWrite[];
}

export interface Candidate {
  /** Its inventory key, such as `config.model.default`, `persona` or `skills.deploy`. */
  item: string;
  /** It is declared, and was changed on the host. Anything else is pulled only by name. */
  isDrift: boolean;
  isUndeclared?: boolean;
  /** Throws a `CannotPull`. It may ask the host for more. */
  read(): Pulled | Promise<Pulled>;
}

export class CannotPull extends FleetError {}

/** Where the files go that are one agent's alone. */
export const ownFolderOf = ({ entry, agent }: Subject): string => `agents/${entry.name}/${agent.profile}`;

/** In the inventory these would run a command on the controller, fill in a template, or merge a map. */
function isActive(value: Json): boolean {
  if (Array.isArray(value)) return value.some(isActive);
  if (!isMap(value)) return false;
  const keys = Object.keys(value);
  const isDirective = isMap(value.secret) || isMap(value.issued) || keys.join() === "template";
  return isDirective || keys.some((key) => key === "<<" || key === "__proto__") || Object.values(value).some(isActive);
}

/** A value from the host that may go into the inventory as it is. */
export function plainValue({ host }: Subject, key: string, value: Json): Json {
  if (canonical(host.redactor.value(key, value)) !== canonical(value)) throw holdsSecret();
  if (isActive(value)) throw new CannotPull("it has a key that means something else in the inventory");
  return value;
}

export function plainBytes({ host }: Subject, bytes: Buffer): Buffer {
  if (host.redactor.text(bytes.toString()) !== bytes.toString()) throw holdsSecret();
  return bytes;
}

export const holdsSecret = (): CannotPull =>
  new CannotPull("it holds a secret, or what looks like one; declare that by hand, as a reference");
